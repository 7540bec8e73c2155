"""Making text safe to print."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str, replacement: str = "\ufffd") -> str:
    """Without the control characters by which text from a model or a file could command a terminal."""
    return _CONTROL.sub(replacement, text)
