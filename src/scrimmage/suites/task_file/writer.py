"""Adding rows to a task file. It changes only if all of them can be added."""

import csv
import io
import json
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import yaml

from scrimmage.suites.task_file.headings import COLUMNS, looks_like_a_check
from scrimmage.suites.task_file.tasks import read_tasks
from scrimmage.tables.columns import folded
from scrimmage.util.atomic import replacing
from scrimmage.util.errors import InputError
from scrimmage.util.text import decode

TaskRow = dict[str, Any]
HEADINGS = ("id", "input", "instruction", "images", "expected", "expected_calls", "rubric", "split")
SUFFIXES = (".csv", ".jsonl", ".yaml", ".yml")


def data_heading(name: str) -> str:
    """The heading under which a value reaches `Task.data`, and is not taken for a part of the task."""
    with suppress(InputError):  # It is one of the columns, or a letter away from one.
        if COLUMNS.locate(["input", name], "").keys() == {"input"} and not COLUMNS.recognised([name]):
            return f"log_{name}" if looks_like_a_check(name) else name
    return f"log_{name}"


class TaskWriter:
    """With no path, rows are printed as JSON Lines. `data` has the headings besides the usual ones."""

    def __init__(self, path: Path | None, data: Sequence[str] = ()) -> None:
        self.path, self._suffix = path, path.suffix.lower() if path else ".jsonl"
        if self._suffix not in SUFFIXES:
            raise InputError(f"Tasks can be added to a file of these kinds: {', '.join(SUFFIXES)}. Give one of those.")
        try:
            self._before = path.read_bytes() if path and path.exists() else b""
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Give another file.") from None
        earlier = read_tasks(path, scored=False) if path and self._before.strip() else []
        self._earlier = {str(task.id): msgspec.json.encode(task.steps) for task in earlier}
        text, self._encoding = (decode(self._before) or ("", "")) if earlier else ("", "utf_8")
        self._layout = _CsvLayout(text, [*HEADINGS, *data, "recorded"]) if self._suffix == ".csv" else None
        self.added = self.known = 0
        """The rows that were written, and those that the file had already."""
        self.counts: Counter[str] = Counter()
        """Of the rows written: those with `expected_calls`, those `unchecked` by any column, and each split's."""

    def new_among(self, rows: Iterable[TaskRow]) -> Iterator[TaskRow]:
        """Those that the file lacks. One whose id is taken by another task gets a number after it."""
        uses: Counter[str] = Counter()
        for row in rows:
            name = row["id"]
            while uses[name] or (name in self._earlier and self._earlier[name] != msgspec.json.encode(row["recorded"])):
                uses[row["id"]] = max(uses[row["id"]], 1) + 1
                name = f"{row['id']}-{uses[row['id']]}"
            uses[name] += 1
            if name in self._earlier:
                self.known += 1
            else:
                yield row | {"id": name}

    def add_one(self, row: TaskRow) -> None:
        if row["id"] in self._earlier:
            raise InputError(f"{self.path} has a task {row['id']!r} already. Give this one another name with --id.")
        if self._layout and "recorded" not in self._layout.places:  # Its own checks score it.
            row = {column: value for column, value in row.items() if column != "recorded"}
        self.add([row], check=True)

    def add(self, rows: Iterable[TaskRow], *, check: bool = False) -> None:
        if self.path is None:
            for row in rows:  # In ASCII, which no terminal obeys and no console garbles.
                print(json.dumps(json.loads(self._text(row))))
            return
        try:
            with replacing(self.path.resolve()) as trial:
                with trial.open("wb") as file:
                    file.write(self._start())
                    file.writelines(self._encoded(self._text(row)) for row in rows)
                if check or self._earlier:
                    self._check(trial)
                if self.path.exists():
                    shutil.copymode(self.path, trial)
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror}. Give another file.") from None

    def _start(self) -> bytes:
        if self._earlier:
            return self._before if self._before.endswith(b"\n") else self._before + b"\n"
        return self._layout.line(self._layout.headings).encode() if self._layout else b""

    def _text(self, row: TaskRow) -> str:
        self.added += 1
        self.counts["expected_calls"] += "expected_calls" in row
        self.counts["unchecked"] += row.keys().isdisjoint(("expected", "expected_calls", "rubric"))
        self.counts[row.get("split", "")] += 1
        if self._layout:
            return self._layout.row(row)
        if self._suffix == ".jsonl":
            return msgspec.json.format(msgspec.json.encode(row), indent=0).decode() + "\n"
        return yaml.safe_dump([json.loads(msgspec.json.encode(row))], allow_unicode=True, sort_keys=False)

    def _encoded(self, text: str) -> bytes:
        if self._encoding != "utf_8" and not (self._encoding == "cp1252" and text.isascii()):
            raise InputError(f"{self.path} is not UTF-8, so a row cannot be added to it. Save it as UTF-8.")
        return text.encode()

    def _check(self, trial: Path) -> None:
        try:
            is_whole = len(read_tasks(trial, scored=False)) == len(self._earlier) + self.added
            problem = "" if is_whole else "as it is laid out"
        except InputError as error:
            problem = f"({str(error).replace(trial.name, 'with them').rstrip('.')})"
        if problem:
            raise InputError(f"Rows cannot be added to {self.path} {problem}. Give a new file, and copy them over.")


class _CsvLayout:
    """A file's own separator and columns, or else those given."""

    def __init__(self, text: str, headings: list[str]) -> None:
        first = text.strip().partition("\n")[0]
        self._separator = max(",;\t|", key=first.count)
        self.headings = next(csv.reader([first], delimiter=self._separator)) if first else headings
        by_name = {folded(heading): place for place, heading in enumerate(self.headings)}
        self.places = {column: by_name[folded(column)] for column in headings if folded(column) in by_name}
        self.places |= COLUMNS.locate(self.headings, "The task file")

    def row(self, row: TaskRow) -> str:
        if missing := [column for column in row if column != "id" and column not in self.places]:
            raise InputError(f"The file has no column for {' or '.join(missing)}. Add that, or give a new file.")
        cells = {place: _cell(row.get(column, ""), column) for column, place in self.places.items()}
        return self.line([cells.get(place, "") for place in range(len(self.headings))])

    def line(self, cells: list[str]) -> str:
        csv.writer(text := io.StringIO(), delimiter=self._separator, lineterminator="\n").writerow(cells)
        return text.getvalue()


def _cell(value: object, column: str) -> str:
    """Callers wrote this text. Inside a JSON list, a spreadsheet never takes it for a formula."""
    if isinstance(value, str):
        if column == "id":
            return value.lstrip("=+-@")
        value = [value] if value.startswith(("=", "+", "-", "@")) else value
    return value if isinstance(value, str) else msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
