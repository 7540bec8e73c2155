"""JSON and JSON Lines. Either ending may hold either."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from scrimmage.tables.columns import Columns
from scrimmage.tables.limits import is_too_deep, too_deep
from scrimmage.tables.records import rows_of
from scrimmage.tables.row import Row, brief
from scrimmage.tables.text import table_text
from scrimmage.util.errors import InputError

_CONTENT = re.compile(r"\S")


def read(data: bytes, source: str, columns: Columns) -> Iterator[Row]:
    return rows_of(documents(table_text(data, source), source), source, columns)


def documents(text: str, source: str) -> Iterator[tuple[int, Any]]:
    """Each value in the text, with the line it starts on."""
    line, start, end = 1, 0, 0
    while content := _CONTENT.search(text, end):
        line += text.count("\n", start, content.start())
        start = content.start()
        try:
            document, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{source}, line {error.lineno}, column {error.colno}: not JSON. {_cause(error)}."
            ) from None
        except RecursionError:
            raise too_deep(f"{source}, line {line}") from None
        except InputError as error:
            raise InputError(f"{source}, from line {line}: {error}") from None
        except (ValueError, ArithmeticError):
            raise InputError(f"{source}, from line {line}: a number is too large. Put it in quotes.") from None
        if is_too_deep(document):
            raise too_deep(f"{source}, line {line}")
        yield line, document


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 30].partition("\n")[0]
    if rest.startswith(("//", "/*", "#")):
        return "Remove the comment"
    if "trailing comma" in error.msg or (rest.startswith(("]", "}")) and before.endswith(",")):
        return "Remove the comma after the last item"
    return f"{error.msg.removesuffix(' at')} at {brief(rest) if rest else 'the end of the line'}"


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {brief(key)} appears twice in {brief(mapping)}. Remove one.")
    return mapping


# Decimal keeps 12.50 as written. pandas writes NaN for an empty cell.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_mapping, parse_float=Decimal, parse_constant=lambda name: None if name == "NaN" else name
)
