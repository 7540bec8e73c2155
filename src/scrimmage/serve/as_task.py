"""A stored conversation as a row of a task file."""

import csv
import io
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from scrimmage.core.addresses import USER
from scrimmage.core.events import Event, Message, ToolResult
from scrimmage.harness.record import Summary
from scrimmage.harness.store import Store
from scrimmage.suites.task_file.tasks import COLUMNS, read_tasks
from scrimmage.util.atomic import replacing
from scrimmage.util.errors import InputError
from scrimmage.util.text import decode

Row = dict[str, Any]
HEADINGS = ("id", "input", "expected", "expected_calls", "rubric")
SUFFIXES = (".csv", ".jsonl", ".yaml", ".yml")


def user_messages(events: Sequence[Event]) -> list[str]:
    return [
        e.text.strip() for e in events if isinstance(e, Message) and e.sender == USER and e.audience and e.text.strip()
    ]


def find(store: Store, wanted: str) -> Summary:
    """By its id, or by a start that no other id has."""
    summaries = [summary for summary in store.summaries() if str(summary.task).startswith(wanted)]
    matches = [summary for summary in summaries if str(summary.task) == wanted] or summaries
    if len(matches) != 1:
        count = f"{len(matches)} conversations have ids that start" if matches else "No conversation's id starts"
        raise InputError(f"{count} with {wanted!r}. `scrimmage task {store.folder}` lists them.")
    return matches[0]


def row_of(name: str, events: Sequence[Event], expected: list[str], rubric: str, *, calls: bool) -> Row:
    made = {call.id: call for event in events if isinstance(event, Message) for call in event.calls}
    worked = (e for e in events if isinstance(e, ToolResult) and calls and not (e.failed or e.routing or e.by_user))
    each_once = {(e.tool, json.dumps(made[e.call_id].parsed() or {})): None for e in worked if e.call_id in made}
    expected_calls = [{"name": tool, "arguments": json.loads(arguments)} for tool, arguments in each_once]
    if not (messages := user_messages(events)):
        raise InputError(f"The user wrote nothing in {name}. Choose another conversation.")
    if not (expected or expected_calls or rubric):
        raise InputError("No tool call would score this task. Say what a pass is, with --expected or --rubric.")
    values = (name, messages, expected, expected_calls, rubric)
    return {column: value for column, value in zip(HEADINGS, values, strict=True) if value}


def append(path: Path, row: Row) -> None:
    """The file changes only if it can then be read, with this task at its end."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"A task can be added to a file of these kinds: {', '.join(SUFFIXES)}. Give one of those.")
    try:
        before = path.read_bytes() if path.exists() else b""
        earlier = read_tasks(path, scored=False) if before.strip() else []
        if any(str(task.id) == row["id"] for task in earlier):
            raise InputError(f"{path} has a task {row['id']!r} already. Give this one another name with --id.")
        text, encoding = decode(before) or ("", "")
        written = _written(row, suffix, text)
        if encoding != "utf_8" and not (encoding == "cp1252" and written.isascii()):
            raise InputError(f"{path} is not UTF-8, so a row cannot be added to it. Save it as UTF-8.")
        before += b"\n" if before and not before.endswith(b"\n") else b""
        with replacing(path.resolve()) as trial:
            trial.write_bytes(before + written.encode())
            try:
                *others, added = read_tasks(trial)
            except InputError:
                others, added = [], None
            if not added or len(others) != len(earlier) or len(added.messages) != len(row["input"]):
                raise InputError(
                    f"A row cannot be added to {path} as it is laid out. Give a new file, and copy it over."
                )
            if path.exists():
                shutil.copymode(path, trial)
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}. Give another file.") from None


def _written(row: Row, suffix: str, before: str) -> str:
    if suffix == ".jsonl":
        return json.dumps(row, ensure_ascii=False) + "\n"
    if suffix != ".csv":
        return yaml.safe_dump([row], allow_unicode=True, sort_keys=False)
    first = before.strip().partition("\n")[0]
    separator = max(",;\t|", key=first.count)
    headings = next(csv.reader([first], delimiter=separator)) if first else list(HEADINGS)
    places = COLUMNS.locate(headings, "The task file")
    if missing := [column for column in row if column != "id" and column not in places]:
        raise InputError(f"The file has no column for {' or '.join(missing)}. Add that, or give a new file.")
    cells = {place: _cell(row.get(column, ""), column) for column, place in places.items()}
    text, line = io.StringIO(), [cells.get(place, "") for place in range(len(headings))]
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([line] if first else [headings, line])
    return text.getvalue()


def _cell(value: object, column: str) -> str:
    """Callers wrote this text. Inside a JSON list, a spreadsheet never takes it for a formula."""
    if isinstance(value, str):
        if column == "id":
            return value.lstrip("=+-@")
        value = [value] if value.startswith(("=", "+", "-", "@")) else value
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
