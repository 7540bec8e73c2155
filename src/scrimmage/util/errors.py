"""Errors whose message is fit to show to a user."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self


class ScrimmageError(Exception):
    """A failure whose message is fit to show as it is."""


class InputError(ScrimmageError, ValueError):
    """Bad input. The message names the cause and the fix in a line or two."""

    @classmethod
    def unknown(cls, kind: str, name: str, known: Iterable[str]) -> Self:
        names = list(known)
        close = get_close_matches(name, names, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        return cls(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")
