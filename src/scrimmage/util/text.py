"""Turning bytes into text, putting figures and lists into words, and making text safe to print."""

import logging
import math
import re
from collections.abc import Sequence

from scrimmage.util.errors import InputError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def decode(data: bytes) -> tuple[str, str] | None:
    """The text and its encoding, which is one of the UTFs or Windows-1252. None if it is none of them."""
    from charset_normalizer import from_bytes

    # Given more choice, the library takes short Western text for Chinese. Unmarked UTF-16 is full of zero bytes.
    others = ["utf_16_le", "utf_16_be"] if data[:40].count(0) > len(data[:40]) // 4 else ["utf_8", "cp1252"]
    found = from_bytes(data, cp_isolation=["utf_16", "utf_32", *others], threshold=math.inf, preemptive_behaviour=False)
    # Bytes are not valid UTF-8 by chance, however odd the text looks.
    best = next((match for match in found if "utf_8" in match.could_be_from_charset), found.best())
    return None if best is None else (str(best).lstrip("\ufeff"), best.encoding)


def file_text(data: bytes, source: str) -> str:
    """The text of a user's file, which `source` names in a refusal or a warning."""
    if (decoded := decode(data)) is None:
        raise InputError(f"{source} is not UTF-8 text, and its encoding is unknown. Save the file as UTF-8.")
    text, encoding = decoded
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{source}, line {line}: a zero byte, so this is not plain text. Save the file as UTF-8.")
    if encoding == "cp1252" and (sample := re.search(r"\w{0,20}[^\x00-\x7f]\S{0,20}", text)):
        logging.getLogger(__name__).warning(
            "%s is not UTF-8, and was read as Windows-1252 (Western European). If %r is wrong, save it as UTF-8.",
            source,
            sample[0],
        )
    return text


def printable(text: str, replacement: str = "\ufffd") -> str:
    """Without the control characters by which text from a model or a file could command a terminal."""
    return _CONTROL.sub(replacement, text)


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 1 or not amount else f"${amount:.{4 if amount >= 0.001 else 6}f}"


def in_points(share: float) -> str:
    """A gap in score, to two significant digits."""
    points = f"{float(f'{share * 100:.2g}'):g}"
    return f"{points} point{'' if points == '1' else 's'}"


def named(names: Sequence[str], most: int = 3) -> str:
    """As in "a, b, c and 5 more"."""
    *others, last = names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(others)} and {last}" if others else last
