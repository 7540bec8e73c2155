"""A tool's result as a model reads it. Tables and database rows are written out whole."""

import dataclasses
import datetime
import marshal
from collections import UserString
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import islice
from typing import Any

import pydantic
import pydantic_core

from scrimmage.core.errors import ToolError
from scrimmage.core.messages import encodable

MAX_RESULT_CHARACTERS = 2_000_000
MAX_ITEMS = 1_000_000
MAX_DEPTH = 100
TOO_LARGE = f"the tool ran, but its result is over {MAX_RESULT_CHARACTERS:,} characters. Ask for less."


class WithText(dict[str, Any]):
    """Data that came with prose. A model reads one after the other, and code finds the prose under `text`."""

    def __init__(self, data: object, text: str) -> None:
        super().__init__(data if isinstance(data, dict) and "text" not in data else {"result": data}, text=text)
        self.data = data


def as_text(value: object) -> str:
    """A value as a model reads it: text unchanged, a data frame as CSV, and anything else as JSON."""
    text = value if isinstance(value, str) else _rendered(value)
    if len(text) > MAX_RESULT_CHARACTERS:
        raise ToolError(TOO_LARGE)
    return encodable(text)


def listed(items: Iterable[Any]) -> list[Any]:
    """The items of a generator or a cursor, which may have no end."""
    found = list(islice(items, MAX_ITEMS + 1))
    if len(found) > MAX_ITEMS:
        raise ToolError(TOO_LARGE)
    return found


def read_out(value: Any, depth: int = 3) -> Any:
    """The result with its iterators as lists. One can be read only once, and a cursor only in its own thread."""
    if _is_lazy(value):
        return listed(value)
    if not depth or _is_built_in(value):
        return value
    if type(value) is dict:
        return {key: read_out(item, depth - 1) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(read_out(item, depth - 1) for item in value)
    return value


def unpacked(value: Any, unknown: Callable[[Any], Any] | None = str) -> Any:
    """A record as a dict, and a table or other collection as a list, one level deep. Anything else as JSON has it.

    What JSON has no form for goes through `unknown`, or without it raises `ValueError`.
    """
    if isinstance(value, pydantic.BaseModel):
        return value.model_dump(by_alias=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    if state := getattr(value, "__dict__", {}).get("_sa_instance_state"):
        # A row of SQLAlchemy, without its relations, which lead back to it. A commit leaves its columns to be reloaded.
        known = {*vars(value), *state.expired_attributes}
        return {column.key: getattr(value, column.key) for column in state.mapper.column_attrs if column.key in known}
    if hasattr(type(value), "_meta") and "_state" in getattr(value, "__dict__", ()):  # A row of Django.
        return {name: item for name, item in vars(value).items() if not name.startswith("_")}
    if hasattr(type(value), "tolist") and hasattr(value, "dtype"):
        return (value.astype(str) if getattr(value.dtype, "kind", "") in ("M", "m") else value).tolist()
    for method in ("to_dicts", "to_list", "to_pylist", "to_plotly_json"):  # Polars, Arrow and Plotly.
        if hasattr(type(value), method):
            return getattr(value, method)()
    if _is_collection(value):
        return _collection(value)
    return pydantic_core.to_jsonable_python(value, fallback=unknown)


def _is_lazy(value: object) -> bool:
    """An iterator, or an ORM's query."""
    return isinstance(value, Iterator) or (isinstance(value, Iterable) and hasattr(type(value), "exists"))


def _is_built_in(value: Any) -> bool:
    """Whether it is all lists, dicts, text and the like, as most results are. marshal is the quickest to say."""
    try:
        return type(value) in (dict, list) and bool(marshal.dumps(value))
    except ValueError:
        return False


def _is_collection(value: object) -> bool:
    """Other things can be iterated too, such as a network or an HTML element, and say best what they are themselves."""
    has_own_text = type(value).__str__ is not object.__str__
    return isinstance(value, Mapping | Sequence | Set | Iterator) or (isinstance(value, Iterable) and not has_own_text)


def _collection(value: Any) -> Any:
    if isinstance(value, UserString):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if hasattr(value, "_fields"):
        return _row(value._fields, value)
    if hasattr(value, "keys") and hasattr(value, "__len__"):  # A driver's row, which iterates over its values.
        return _row(value.keys(), value.values() if hasattr(value, "values") else value)
    return listed(value)


def _row(names: Iterable[Any], values: Iterable[Any]) -> dict[str, Any]:
    """A join can give two columns one name."""
    row: dict[str, Any] = {}
    for name, value in zip(map(str, names), values, strict=True):
        while name in row:
            name += "_"
        row[name] = value
    return row


def _rendered(value: Any) -> str:
    if _is_built_in(value):
        with suppress(ValueError):  # It holds binary data, an array or itself.
            return pydantic_core.to_json(value).decode()
    if isinstance(value, WithText):
        return f"{value['text']}\n{as_text(value.data)}"
    if _is_pandas(value):
        if value.size > MAX_RESULT_CHARACTERS:
            raise ToolError(TOO_LARGE)
        table = _with_labels(value).map(lambda cell: cell.tolist() if getattr(cell, "ndim", 0) else cell)
        return str(table.to_csv(index=False, lineterminator="\n")).removesuffix("\n")
    if isinstance(value, Decimal | Fraction | complex | datetime.time | datetime.timedelta):
        return str(value)
    plain = _plain(value, ())
    if isinstance(value, bytes) and plain == _size(value):
        return _size(value)
    return pydantic_core.to_json(plain, fallback=str).decode()


def _plain(value: Any, around: tuple[int, ...]) -> Any:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, str):
        return encodable(value)
    if id(value) in around or len(around) > MAX_DEPTH:
        return "<cut: it holds itself, or nests too deep>"
    around = (*around, id(value))
    if isinstance(value, dict):
        return {encodable(k) if isinstance(k, str) else k: _plain(item, around) for k, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, around) for item in value]
    return _plain(_simpler(value), around)


def _simpler(value: Any) -> Any:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:  # Binary data, such as a picture.
            return _size(value)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if _is_pandas(value):
        table = _with_labels(value)
        return [_row(table.columns, row) for row in table.itertuples(index=False, name=None)]
    if isinstance(value, pydantic.BaseModel):
        try:  # Its own serializers and aliases come first.
            return pydantic_core.to_jsonable_python(value, fallback=lambda unknown: _plain(unknown, ()))
        except ValueError:
            return dict(value)
    return unpacked(value)


def _size(data: bytes) -> str:
    return f"<{len(data):,} bytes>"


def _is_pandas(value: object) -> bool:
    return hasattr(type(value), "to_csv") and hasattr(type(value), "reset_index")


def _with_labels(value: Any) -> Any:
    """A frame or series as a frame, with its index among the columns unless that only counts the rows."""
    table = value.to_frame("value" if value.name is None else value.name) if value.ndim == 1 else value
    counts = table.index.names == [None] and table.index.tolist() == list(range(len(table)))
    return table if counts else table.reset_index(allow_duplicates=True)
