"""Reading web pages."""

import asyncio
import re

from scrimmage.core.errors import ToolError
from scrimmage.core.tools.tool import Tool
from scrimmage.toolkit.web.download import Response, download, web_address
from scrimmage.toolkit.web.options import require_positive, require_web_extra
from scrimmage.util.errors import InputError

_HTML = ("text/html", "application/xhtml+xml")
_TEXT = re.compile(r"|text/.+|application/(.+\+)?(json|xml)")


def page_reader(
    *, allow_private: bool = False, timeout: float = 20, max_bytes: int = 3_000_000, max_characters: int = 40_000
) -> Tool:
    """Make the tool `read_page(url, start=0)`, which returns a web page as markdown.

    Args:
        allow_private: Also open addresses that are not public, and use the proxy settings.
        timeout: Seconds for the whole download.
        max_bytes: The most to download, counted after decompression.
        max_characters: The most that one call returns. The model can ask for the rest.
    """
    require_web_extra("page_reader")
    require_positive(timeout=timeout, max_bytes=max_bytes, max_characters=max_characters)
    if not isinstance(allow_private, bool):  # A list of hosts, or "false", would otherwise allow everything.
        raise InputError(f"allow_private must be True or False, not {allow_private!r}.")
    max_bytes, max_characters = int(max_bytes), int(max_characters)

    async def read_page(url: str, start: int = 0) -> str:
        """Read a web page as markdown.

        Args:
            url: The page's full http or https address.
            start: The character to start from, to read on in a long page.
        """
        if not (address := web_address(url)):
            raise ToolError("give a full address that starts with http:// or https://.")
        page = await download(
            address, seconds=timeout, max_bytes=max_bytes, allow_private=allow_private, wanted=_is_text
        )
        if not 200 <= page.status < 300:
            raise ToolError(f"{page.url.host} answered HTTP {page.status}.")
        if not _is_text(page.content_type):
            raise ToolError(f"that is {page.content_type[:80]}, and this tool reads only HTML and text.")
        text = await asyncio.to_thread(_text, page)
        if not text:
            return "The page has no text. It may need JavaScript, which this tool does not run."
        if not 0 <= start < len(text):
            raise ToolError(f"start must be from 0 to {len(text) - 1}.")
        end = start + max_characters
        if end < len(text):
            return f"{text[start:end]}\n\n[Cut at character {end} of {len(text)}. Use start={end} to read on.]"
        return text[start:] + (f"\n\n[Only the first {max_bytes:,} bytes were read.]" if page.cut_short else "")

    return Tool(read_page)


def _is_text(content_type: str) -> bool:
    return bool(_TEXT.fullmatch(content_type))


def _text(page: Response) -> str:
    from scrimmage.toolkit.web.page_text import body_text, to_markdown

    text = body_text(page)
    if "\0" in text[:1000]:
        raise ToolError("that is a binary file, and this tool reads only HTML and text.")
    is_html = page.content_type in _HTML or (not page.content_type and text.lstrip().startswith("<"))
    return to_markdown(text, page.url) if is_html else text.strip()
