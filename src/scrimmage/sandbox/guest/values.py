"""Values as JSON, which is all that crosses the sandbox's wall, in either direction."""

import base64
import datetime
import io
import json
import sys
from collections import namedtuple
from collections.abc import Callable
from functools import lru_cache, partial
from importlib import import_module
from typing import Any

MAX_ITEMS = 1_000_000
MAX_DEPTH = 50
MAX_BYTES = 32 << 20
MAX_EXPONENT = 4000
MAX_COLUMNS = 2000


class CannotCross(ValueError):
    pass


def dumps(value: object, fallback: Callable[[Any], Any] | None = None, *, exact: bool = False) -> str:
    """`fallback` turns a value of an unknown type into a known one. Tuples and sets become lists, unless `exact`."""
    text = json.dumps(_Encoder(fallback, exact).encode(value, 0))
    if len(text) > MAX_BYTES:
        raise CannotCross(f"it takes over {MAX_BYTES >> 20} MB as JSON")
    return text


def loads(text: str) -> Any:
    return json.loads(text, object_hook=lambda node: _DECODERS[node["$"]](node["is"]) if "$" in node else node)


class _Encoder:
    def __init__(self, fallback: Callable[[Any], Any] | None, exact: bool) -> None:
        self._fallback, self._exact = fallback, exact
        self._items = 0

    def encode(self, value: Any, depth: int) -> Any:
        self._items += 1
        if self._items > MAX_ITEMS or depth > MAX_DEPTH:
            raise CannotCross(f"it holds over {MAX_ITEMS:,} items or nests over {MAX_DEPTH} deep")
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list | tuple | set | frozenset | range):
            items = [self.encode(item, depth + 1) for item in value]
            return _tagged(value, items) if self._exact else items
        if isinstance(value, dict):
            if "$" not in value and all(isinstance(key, str) for key in value):
                return {key: self.encode(item, depth + 1) for key, item in value.items()}
            return {"$": "dict", "is": self.encode([list(pair) for pair in value.items()], depth)}
        kind, content = _simplified(value)
        if kind is None:
            if self._fallback is None:
                raise CannotCross(f"{type(value).__name__} is not a JSON value, a table, an image or a figure")
            kind, content = "", self._fallback(value)
        content = self.encode(content, depth + 1)
        return {"$": kind, "is": content} if kind else content


def _tagged(collection: Any, items: list[Any]) -> Any:
    if hasattr(collection, "_fields"):
        return {"$": "row", "is": [list(collection._fields), items]}
    kind = next((kind.__name__ for kind in (tuple, set, frozenset) if isinstance(collection, kind)), None)
    return {"$": kind, "is": items} if kind else items


def _simplified(value: Any) -> tuple[str | None, Any]:
    """The tag that rebuilds the value, and its content. The tag is empty for a plain value, None for an unknown one."""
    if _is(value, "numpy", "ndarray", "generic") or _is(value, "pandas", "DataFrame", "Series", "Index"):
        return _tabular(value)
    if _is(value, "pandas.api.typing", "NAType", "NaTType"):
        return "", None
    if found := _time_or_number(value):
        return found
    if _is(value, "plotly.basedatatypes", "BaseFigure"):
        return "plotly", value.to_json()
    picture = io.BytesIO()
    if _is(value, "matplotlib.figure", "Figure"):
        value.savefig(picture, format="png")
    elif _is(value, "PIL.Image", "Image"):
        value.save(picture, format="png")
    elif isinstance(value, bytes | bytearray):
        picture.write(value)
    else:
        return None, None
    return "bytes", base64.b64encode(picture.getvalue()).decode()


def _time_or_number(value: Any) -> tuple[str, Any] | None:
    for kind in (datetime.datetime, datetime.date, datetime.time):
        if isinstance(value, kind):
            return kind.__name__, value.isoformat()
    if isinstance(value, datetime.timedelta):
        return "timedelta", [value.days, value.seconds, value.microseconds]
    if _is(value, "decimal", "Decimal"):
        return "decimal", str(value)
    if _is(value, "fractions", "Fraction"):
        return "fraction", [value.numerator, value.denominator]
    return ("complex", [value.real, value.imag]) if isinstance(value, complex) else None


def _tabular(value: Any) -> tuple[str, Any]:
    if value.size > MAX_ITEMS:
        raise CannotCross(f"it holds over {MAX_ITEMS:,} items")
    if _is(value, "pandas", "DataFrame"):
        if _is(value, "geopandas", "GeoDataFrame"):
            value = value.to_wkt()
        columns = [column.tolist() for _, column in value.items()]
        return "table", [value.columns.tolist(), value.index.tolist(), list(value.index.names), columns]
    if _is(value, "pandas", "Series"):
        return "series", [value.tolist(), value.index.tolist(), value.name]
    if _is(value, "numpy", "ndarray", "generic") and value.dtype.kind in "Mm" and value.dtype.name.endswith("[ns]"):
        value = value.astype(f"{value.dtype.kind}8[us]")  # Nanoseconds would become plain integers.
    return "", value.tolist()


def _is(value: object, module: str, *classes: str) -> bool:
    """Imports nothing: no value can be of a class whose module is not loaded."""
    return module in sys.modules and isinstance(value, tuple(getattr(sys.modules[module], name) for name in classes))


def _key(key: Any) -> Any:
    return tuple(map(_key, key)) if isinstance(key, list) else key


def _set(kind: Callable[[Any], Any], items: list[Any]) -> Any:
    try:
        return kind(items)
    except TypeError:  # Its records have become dicts.
        return items


@lru_cache(maxsize=256)
def _row_class(*names: str) -> Any:
    if len(names) > MAX_COLUMNS:
        raise CannotCross(f"a row has over {MAX_COLUMNS:,} columns")
    return namedtuple("Row", names, rename=True)


def _decimal(text: str) -> Any:
    number = import_module("decimal").Decimal(text)
    if abs(number.adjusted()) > MAX_EXPONENT:  # Making an integer of it would hold up the host.
        raise CannotCross(f"a Decimal's exponent is over {MAX_EXPONENT:,}")
    return number


def _table(content: list[Any]) -> Any:
    names, labels, levels, columns = content
    pandas = import_module("pandas")
    table = pandas.DataFrame(dict(enumerate(columns)), index=pandas.Index(list(map(_key, labels))))
    table.columns = pandas.Index(list(map(_key, names)))
    return table.rename_axis(levels) if table.index.nlevels == len(levels) else table


def _series(content: list[Any]) -> Any:
    items, labels, name = content
    return import_module("pandas").Series(items, index=list(map(_key, labels)), name=_key(name))


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "dict": lambda pairs: {_key(key): item for key, item in pairs},
    "bytes": base64.b64decode,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": lambda parts: datetime.timedelta(*parts),
    "decimal": _decimal,
    "fraction": lambda parts: import_module("fractions").Fraction(int(parts[0]), int(parts[1])),
    "complex": lambda parts: complex(*parts),
    "tuple": tuple,
    "set": partial(_set, set),
    "frozenset": partial(_set, frozenset),
    "row": lambda content: _row_class(*content[0])(*content[1]),
    "table": _table,
    "series": _series,
    "plotly": lambda text: import_module("plotly.io").from_json(text),
}
