"""A row of any format, which knows its place in the file."""

import re
import reprlib
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from scrimmage.util.errors import InputError

_BRIEF = reprlib.Repr()
_BRIEF.maxstring, _BRIEF.maxlevel = 50, 1
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class SheetCell:
    """A spreadsheet's number, date or error, which may be shown as something other than its value."""

    value: object
    shown: str | None
    problem: str = ""
    """Why `shown` is unknown, and the fix."""

    def __str__(self) -> str:
        return self.shown or str(self.value)


@dataclass(frozen=True)
class Row:
    source: str
    place: str
    """As the user would look for it: `row 7`, `line 7` or `item 7`."""
    known: dict[str, Any]
    """By the columns' standard names."""
    other: dict[str, Any]
    flat: bool
    """The format has no lists, so a cell may spell one out."""

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.place}: {problem}")

    def text(self, column: str) -> str:
        return self.as_text(self.known.get(column), column)

    def as_text(self, value: object, column: str) -> str:
        if isinstance(value, SheetCell):
            if value.shown is None:
                raise self.error(f"{column} {value.problem}")
            return value.shown
        if isinstance(value, list | dict):
            raise self.error(f"{column} must be text, not {brief(value)}. If that is the text, put it in quotes.")
        if isinstance(value, bool):
            return str(value).lower()
        text = "" if value is None else str(value).replace("\xa0", " ").strip("\0").strip()
        if _SURROGATE.search(text):
            raise self.error(f"{column} has half of a Unicode character. Type it again.")
        return text


def brief(value: object) -> str:
    """A value on one short line, for a message."""
    return _BRIEF.repr(plain(value))


def plain(value: Any) -> Any:
    """Without the types that readers use to remember how a value was written."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, SheetCell):
        return str(value)
    return float(value) if isinstance(value, Decimal) else value


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
