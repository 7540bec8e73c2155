"""A page's bytes as text or markdown."""

import re

from bs4 import BeautifulSoup, ParserRejectedMarkup
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter
from yarl import URL

from scrimmage.core.errors import ToolError
from scrimmage.toolkit.web.download import web_address

_UNREAD = "script, style, template, svg, iframe, nav, select, [hidden]"
_CONVERTER = MarkdownConverter(heading_style="ATX", bullets="-", escape_underscores=False, escape_asterisks=False)


def decode(body: bytes, charset: str | None = None) -> str:
    body, marked = EncodingDetector.strip_byte_order_mark(body)
    declared = marked or charset or EncodingDetector.find_declared_encoding(body, is_html=True)
    if declared and declared.lower() not in ("iso-8859-1", "latin1", "us-ascii"):  # Browsers do not trust these.
        try:
            return body.decode(declared, "replace")
        except (LookupError, ValueError):
            pass
    try:
        return body.decode()
    except UnicodeDecodeError as error:
        cut_in_a_character = error.end == len(body) and not body[: error.start].isascii()
        return body.decode("utf-8" if cut_in_a_character else "cp1252", "replace")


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
