"""Tasks from a user's table."""

import ast
import json
import re
import warnings
from pathlib import Path

from scrimmage.harness.task import ExpectedCall, Task, TaskId
from scrimmage.suites.task_file.calls import read_calls
from scrimmage.tables.columns import Columns, folded
from scrimmage.tables.reader import FORMATS, read_table
from scrimmage.tables.row import Row, brief, plain

SUFFIXES = tuple(suffix for suffix in FORMATS if suffix != ".parquet")

COLUMNS = Columns(
    "tasks",
    {
        "id": ["task id"],
        "input": ["inputs"],
        "instruction": ["instructions"],
        "expected": ["expected text", "expected answer", "expected output"],
        "expected_calls": [
            "expected call",
            "expected tool",
            "expected tools",
            "expected tool call",
            "expected tool calls",
            "tool calls",
        ],
        "rubric": ["rubrics"],
        "agent": ["expected agent"],
        "tags": ["tag"],
    },
    required=[("input", "instruction")],
)
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_LIST_OF_TEXT = re.compile(r"""\[\s*(["'\u2018\u201c\u201e].*)?\]""", re.DOTALL)
_UNCLOSED_LIST = re.compile(r'\[\s*"[^\]]*')
_NUMBERED_COLUMN = re.compile(r"(input|expected|expectedcalls?|rubric)\d+")


def read_tasks(path: Path, *, scored: bool = True) -> list[Task]:
    """The tasks in a file with one of `SUFFIXES`. Pass `scored=False` when a suite's own scorers will score them."""
    rows = read_table(path, COLUMNS, SUFFIXES)
    return [_task(row, task_id, scored=scored) for row, task_id in zip(rows, _ids(rows), strict=True)]


def _ids(rows: list[Row]) -> list[TaskId]:
    if not any(row.text("id") for row in rows):
        return list(range(len(rows)))
    places: dict[str, str] = {}
    for row in rows:
        if not (text := row.text("id")):
            raise row.error("no id, though other tasks have one. Give every task an id, or none.")
        if text in places:
            raise row.error(f"the id {brief(text)} is also on {places[text]}. Give each task its own.")
        places[text] = row.place
    return [int(text) for text in places] if all(map(_PLAIN_INTEGER.fullmatch, places)) else list(places)


def _task(row: Row, task_id: TaskId, *, scored: bool) -> Task:
    for heading in row.other:
        if _NUMBERED_COLUMN.fullmatch(folded(heading)):
            raise row.error(f'{brief(heading)} would be ignored. Put several values in one column, as ["a", "b"].')
    messages, instruction = _texts(row, "input"), row.text("instruction")
    if messages and instruction:
        raise row.error("both an input and an instruction. Keep the message to send, or what a simulated user wants.")
    if not messages and not instruction:
        raise row.error("no input or instruction. Fill one in, or delete the row.")
    expected, calls, rubric = _texts(row, "expected"), _calls(row), "\n".join(_texts(row, "rubric"))
    if scored and not (expected or calls or rubric):
        raise row.error("nothing would score this task. Give it expected, expected_calls or a rubric.")
    return Task(
        task_id,
        input=messages[0] if len(messages) == 1 else messages,
        instruction=instruction,
        expected=expected[0] if len(expected) == 1 else expected,
        expected_calls=calls,
        rubric=rubric,
        agent=row.text("agent"),
        tags=_tags(row),
        data=plain(row.other),
    )


def _texts(row: Row, column: str) -> tuple[str, ...]:
    value = row.known.get(column)
    if row.flat and isinstance(value, str) and (_LIST_OF_TEXT.fullmatch(value) or _UNCLOSED_LIST.fullmatch(value)):
        value = _spelt_list(value)
        if value is None:
            raise row.error(f'{column} looks like a list, but cannot be read. Write ["a", "b"], with straight quotes.')
    items = value if isinstance(value, list) else [value]
    return tuple(text for item in items if (text := row.as_text(item, column)))


def _spelt_list(text: str) -> list[str] | None:
    """A JSON list, or a Python one as pandas writes it."""
    try:
        items = json.loads(text, parse_float=str, strict=False)
    except (ValueError, RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):
                items = ast.literal_eval(text)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            return None
        if repr(items) != text:  # Python would join "a" "b" into one, where a comma was forgotten.
            return None
    return items if isinstance(items, list) and all(isinstance(item, str | int) for item in items) else None


def _tags(row: Row) -> tuple[str, ...]:
    return tuple(tag.strip() for text in _texts(row, "tags") for tag in re.split(r"[,;\n]", text) if tag.strip())


def _calls(row: Row) -> tuple[ExpectedCall, ...]:
    value = row.text("expected_calls") if row.flat else row.known.get("expected_calls")
    try:
        return tuple(read_calls(value))
    except ValueError as error:
        raise row.error(f"in expected_calls, {error}") from None
