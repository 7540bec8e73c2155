"""The type that a tool's result has once it is in the sandbox, where the host's classes do not exist."""

import collections.abc as abc
import datetime
import inspect
import pathlib
import uuid
from collections import Counter
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

import pydantic

from scrimmage.core.tools.annotations import fields_of

MAX_DEPTH = 6

_ARRIVES_AS: dict[Any, str] = {
    NoneType: "None",
    **{kind: kind.__name__ for kind in (bool, int, float, complex, str, bytes)},
    **{
        kind: f"datetime.{kind.__name__}"
        for kind in (datetime.datetime, datetime.date, datetime.time, datetime.timedelta)
    },
    Decimal: "decimal.Decimal",
    Fraction: "fractions.Fraction",
    uuid.UUID: "str",
    pathlib.PurePath: "str",
}
_CONTAINERS: dict[Any, str] = {
    abc.Mapping: "dict",
    tuple: "tuple",
    set: "set",
    frozenset: "frozenset",
    list: "list",
    abc.Iterator: "list",
    abc.AsyncIterator: "list",
    abc.Sequence: "Sequence",
}
_LIBRARIES = {
    ("pandas", "DataFrame"): "pandas.DataFrame",
    ("pandas", "Series"): "pandas.Series",
    ("numpy", "ndarray"): "list",
    ("polars", "DataFrame"): "list[dict]",
    ("pyarrow", "Table"): "list[dict]",
    ("sqlite3", "Row"): "dict",
    ("sqlalchemy", "Row"): "dict",
}


def arrives_as(annotation: Any, *, keys: bool = False, around: tuple[type, ...] = ()) -> str:
    """The type in Python's notation, or `Any` where it is not known. With `keys`, a record is `{"name": type}`."""
    kind, arguments = get_origin(annotation) or annotation, get_args(annotation)

    def inner(each: Any) -> str:
        return "..." if each is ... else arrives_as(each, keys=keys, around=around)

    if kind in (Annotated, Required, NotRequired):
        return inner(arguments[0])
    if kind in (Union, UnionType):
        return " | ".join(dict.fromkeys(map(inner, arguments)))
    if kind is Literal or (inspect.isclass(kind) and issubclass(kind, Enum)):
        choices: Any = arguments or kind
        return f"Literal[{', '.join(repr(getattr(each, 'value', each)) for each in choices)}]"
    if not inspect.isclass(kind):
        return "Any"
    if name := _LIBRARIES.get((kind.__module__.partition(".")[0], kind.__name__)):
        return name
    if fields := _as_dumped(kind):
        return _record(kind, fields, keys, around)
    if name := next((name for base, name in _ARRIVES_AS.items() if issubclass(kind, base)), None):
        return name
    if name := next((name for base, name in _CONTAINERS.items() if issubclass(kind, base)), None):
        items = arguments[:1] if name == "list" else arguments
        items = (*items, int) if kind is Counter and items else items
        return f"{name}[{', '.join(map(inner, items))}]" if items else name
    return "Any"


def _record(kind: type, fields: dict[str, Any], keys: bool, around: tuple[type, ...]) -> str:
    inner = partial(arrives_as, keys=keys, around=(*around, kind))
    if issubclass(kind, pydantic.RootModel) and kind not in around:
        return inner(fields["root"])
    if not keys or kind in around or len(around) >= MAX_DEPTH:
        return "tuple" if issubclass(kind, tuple) else "dict"
    if issubclass(kind, tuple):
        return f"namedtuple({', '.join(f'{name}: {inner(each)}' for name, each in fields.items())})"
    return "{" + ", ".join(f'"{name}": {inner(each)}' for name, each in fields.items()) + "}"


def _as_dumped(kind: Any) -> dict[str, Any]:
    """A record's types by key. A pydantic model's go by their aliases, with the computed and without the excluded."""
    if not issubclass(kind, pydantic.BaseModel):
        return fields_of(kind)
    stored = {f.serialization_alias or name: f.annotation for name, f in kind.model_fields.items() if not f.exclude}
    return stored | {f.alias or name: f.return_type for name, f in kind.model_computed_fields.items()}
