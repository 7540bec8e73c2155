"""Rows from the documents of a JSON or YAML file."""

from collections.abc import Iterable, Iterator
from typing import Any

from scrimmage.tables.columns import Columns, folded
from scrimmage.tables.row import Row, brief, is_blank
from scrimmage.util.errors import InputError


class DocumentRecord(dict[str, Any]):
    """A mapping that knows the line it starts on."""

    line = 0


def rows_of(documents: Iterable[tuple[int, object]], source: str, columns: Columns) -> Iterator[Row]:
    """Each document comes with its line, and is a record, a list of them, or a mapping that holds such a list."""
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    for line, document in documents:
        for place, record in _records(document, line, source, columns):
            if not isinstance(record, dict):
                raise InputError(
                    f"{source}, {place}: found {brief(record)}. Give a list of mappings from column names to values."
                )
            if all(map(is_blank, record.values())):
                continue
            keys = tuple(record)
            if keys not in layouts:
                layouts[keys] = columns.locate(keys, f"{source}, {place}")
            other = dict(record)
            known = {name: other.pop(keys[index]) for name, index in layouts[keys].items()}
            row = Row(source, place, known, other, flat=False)
            if record is document and len(record) > 1 and all(isinstance(value, list) for value in record.values()):
                raise row.error("these look like whole columns. Give a list with one mapping for each row.")
            yield row


def _records(document: object, line: int, source: str, columns: Columns) -> Iterator[tuple[str, object]]:
    if isinstance(document, dict) and columns.missing(document):
        lists = [key for key, value in document.items() if isinstance(value, list) and _has_rows(value, columns)]
        lists = [key for key in document if folded(key) == columns.subject and isinstance(document[key], list)] or lists
        if len(lists) > 1:
            raise InputError(f"{source} has several lists, {brief(lists)}. Name the one to read {columns.subject!r}.")
        document = document[lists[0]] if lists else document
    if not isinstance(document, list):
        if document is not None:
            yield f"line {line}", document
        return
    for number, item in enumerate(document, start=1):
        yield f"line {item.line}" if isinstance(item, DocumentRecord) else f"item {number}", item


def _has_rows(items: list[object], columns: Columns) -> bool:
    return any(isinstance(item, dict) and not columns.missing(item) for item in items)
