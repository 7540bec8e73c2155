"""The text of a table file, without what editors and chats leave around it."""

import re

from scrimmage.util.errors import InputError
from scrimmage.util.text import file_text


def table_text(data: bytes, source: str) -> str:
    """With every line ending in a line feed."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{source} is a workbook or an archive, not text. Save it as .xlsx or as CSV UTF-8.")
    # Files joined together keep their marks, and old Windows programs end a file with Ctrl-Z.
    text = re.sub(r"\r\r\n|\r\n?", "\n", file_text(data, source)).replace("\n\ufeff", "\n").removesuffix("\x1a")
    # A code fence, copied from a chat along with the table. Its first line stays, so that line numbers hold.
    return fenced[1] if (fenced := re.fullmatch(r"```\w*(\n.*\n)```\s*", text, re.DOTALL)) else text
