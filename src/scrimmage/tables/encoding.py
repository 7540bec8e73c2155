"""Text from bytes whose encoding nobody recorded."""

import codecs
import logging
import re

from scrimmage.util.errors import InputError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# What other encodings look like when read as Windows-1252, and Western European text does not.
_NOT_WESTERN = re.compile(
    r"[\ufffd¤¦¨¬¯¸ˆ˜ƒ†‡‰]"  # noqa: RUF001
    r"|[À-ÿ]{4}|[^\x00-\x7f]{5}"
    r"|[a-z][À-ÖØ-ÞŠŒŽŸ]"
    r"|[A-Za-z][¡-¬®-³µ¶¹-¿‚„‹›][a-z]|[a-z][‚¹]"  # noqa: RUF001
)
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\xbf]{2}|\xf0\x9f")


def decode(data: bytes, source: str) -> str:
    """With every line ending in a line feed."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{source} is a workbook or an archive, not text. Save it as .xlsx or as CSV UTF-8.")
    declared = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None) or _unmarked_utf16(data)
    try:
        text = data.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        text = data.decode("cp1252", "replace")
        if declared or _UTF8_CHARACTER.search(data) or _NOT_WESTERN.search(text):
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{source}, line {line}: the text's encoding is unknown or mixed. Save the file as UTF-8."
            ) from None
        logging.getLogger(__name__).warning("%s is not UTF-8, and was read as Windows-1252 (Western European).", source)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{source}, line {line}: a zero byte, so this is not plain text. Save the file as UTF-8.")
    # Files joined together keep their marks, and old Windows programs end a file with Ctrl-Z.
    text = re.sub(r"\r\r\n|\r\n?", "\n", text).replace("\n\ufeff", "\n").lstrip("\ufeff").removesuffix("\x1a")
    # A code fence, copied from a chat along with the table. Its first line stays, so that line numbers hold.
    return fenced[1] if (fenced := re.fullmatch(r"```\w*(\n.*\n)```\s*", text, re.DOTALL)) else text


def _unmarked_utf16(data: bytes) -> str | None:
    start = data[:40]
    for name, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if high_bytes.count(0) * 2 > len(high_bytes):
            return name
    return None
