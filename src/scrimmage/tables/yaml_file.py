"""YAML, built from the parser's events so that `no`, `007` and dates stay text and aliases can be counted."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import yaml

from scrimmage.tables.columns import Columns
from scrimmage.tables.limits import MAX_DEPTH, check_size, too_deep
from scrimmage.tables.records import DocumentRecord, rows_of
from scrimmage.tables.row import Row, brief
from scrimmage.tables.text import table_text
from scrimmage.util.errors import InputError

_WORDS = {"": None, "~": None, "null": None, "Null": None, "NULL": None, "true": True, "false": False}
_NUMBER = re.compile(r"(?!-0$)-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")
_TAGS = {None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map"))}


def read(data: bytes, source: str, columns: Columns) -> Iterator[Row]:
    text = table_text(data, source)
    try:
        yield from rows_of(_DocumentBuilder(text, source).documents(), source, columns)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{source}, line {line}: not YAML ({error.problem}). Use plain spaces, and quote text that has a colon."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{source} has a control character, which YAML does not allow. Remove it.") from None


class _DocumentBuilder:
    def __init__(self, text: str, source: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self._lines = re.split("[\n\x85\u2028\u2029]", text)
        self._source = source
        self._anchors: dict[str, tuple[object, int, int, int]] = {}
        self._size = self._values = self._deepest = 0

    def documents(self) -> Iterator[tuple[int, object]]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield _line(event), self._build(event, depth=0)

    def _build(self, event: Any, depth: int) -> Any:
        """Sizes and depths are counted as if every alias were written out."""
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f"*{event.anchor} names no earlier anchor. If it is text, put it in quotes.")
            value, size, values, height = self._anchors[event.anchor]
            self._count(event, size, values, depth + height)
            return value
        if event.tag not in _TAGS:
            raise self._error(event, f"the tag {brief(event.tag)} is not supported. If it is text, put it in quotes.")
        size, values, deepest, self._deepest = self._size, self._values, self._deepest, depth
        self._count(event, len(getattr(event, "value", "")), 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._build(item, depth + 1) for item in self._children()]
        else:
            value = self._mapping(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size, self._values - values, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, start: Any, depth: int) -> DocumentRecord:
        record, inherited = DocumentRecord(), dict[str, Any]()
        record.line = _line(start)
        for event in self._children():
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, "a key must be text. If the braces are part of a value, put it in quotes.")
            key, value = event.value, self._build(next(self._events), depth + 1)
            if key in record:
                raise self._error(event, f"the key {brief(key)} appears twice. Remove one, or start a new item with -.")
            if key != "<<":
                record[key] = value
                continue
            for parent in value if isinstance(value, list) else [value]:
                if not isinstance(parent, dict):
                    raise self._error(event, "<< takes a mapping, or a list of them.")
                inherited = parent | inherited
        record.update(inherited | record)
        return record

    def _scalar(self, event: Any) -> object:
        text: str = event.value
        if event.style or (event.tag or "").endswith(":str"):
            return text
        after = "".join(self._lines[event.end_mark.line : event.end_mark.line + 1])[event.end_mark.column :]
        if lost := re.match(r" (#\w+)", after):
            raise self._error(
                event, f"YAML drops {brief(lost[1])} as a comment. Put the text in quotes, or a space after the #."
            )
        if number := _NUMBER.fullmatch(text):
            return Decimal(text) if number[2] else int(text)
        return _WORDS.get(text, text)

    def _count(self, event: Any, size: int, values: int, depth: int) -> None:
        self._size += size
        self._values += values
        self._deepest = max(self._deepest, depth)
        check_size(f"{self._source}, with its aliases written out,", size=self._size, values=self._values)
        if depth > MAX_DEPTH:
            raise too_deep(f"{self._source}, line {_line(event)}")

    def _error(self, event: Any, problem: str) -> InputError:
        return InputError(f"{self._source}, line {_line(event)}: {problem}")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
