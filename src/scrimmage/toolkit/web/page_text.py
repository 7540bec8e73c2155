"""A page's bytes as text or markdown."""

import re
from contextlib import suppress

from bs4 import BeautifulSoup, ParserRejectedMarkup
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter
from yarl import URL

from scrimmage.core.errors import ToolError
from scrimmage.toolkit.web.download import Response, web_address
from scrimmage.util.text import decode

_UNREAD = "script, style, template, svg, iframe, nav, select, [hidden]"
_CONVERTER = MarkdownConverter(heading_style="ATX", bullets="-", escape_underscores=False, escape_asterisks=False)


def body_text(page: Response) -> str:
    """In the encoding that the page declares, if it declares one."""
    body, marked = EncodingDetector.strip_byte_order_mark(page.body)
    declared = marked or page.charset or EncodingDetector.find_declared_encoding(body, is_html=True)
    if declared and declared.lower() not in ("iso-8859-1", "latin1", "us-ascii"):  # Browsers do not trust these.
        with suppress(LookupError, ValueError):
            return body.decode(declared, "replace")
    # A download that was cut short may end in half a character.
    decoded = decode(body.rstrip(bytes(range(0x80, 0xC0)))[:-1] if page.cut_short and body[-1:] >= b"\x80" else body)
    return decoded[0] if decoded else body.decode(errors="replace")


def to_markdown(html: str, url: URL) -> str:
    try:
        # The added tag stops warnings that the page looks like XML, or like a file name.
        page = BeautifulSoup(f"<html>{html}", "html.parser")
    except ParserRejectedMarkup:
        raise ToolError("the page's HTML is too broken to read.") from None
    for element in page.select(_UNREAD):
        element.extract()
    title = page.title.extract().get_text(" ", strip=True) if page.title else ""
    base = page.select_one("base[href]")
    url = (base and web_address(str(base["href"]), url)) or url
    for image in page.select("img"):
        image.replace_with(str(image.get("alt") or ""))
    for anchor in page.select("a[href]"):
        target = str(anchor["href"])
        anchor.attrs = {"href": str(link)} if not target.startswith("#") and (link := web_address(target, url)) else {}
    try:
        text = _CONVERTER.convert_soup(page)
    except (RecursionError, ValueError):
        text = page.get_text("\n")
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.splitlines())).strip()
    return f"# {title}\n\n{text}" if title and text and not text.startswith(f"# {title}") else text
