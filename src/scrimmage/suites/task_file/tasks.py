"""Tasks from a user's table."""

import ast
import json
import logging
import re
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

from scrimmage.core.messages import Image
from scrimmage.harness.task import ExpectedCall, Task, TaskId
from scrimmage.suites.task_file.calls import read_calls
from scrimmage.suites.task_file.headings import COLUMNS as COLUMNS
from scrimmage.suites.task_file.headings import looks_like_a_check, looks_like_input
from scrimmage.suites.task_file.messages import as_chat, read_chat
from scrimmage.tables.columns import folded
from scrimmage.tables.reader import FORMATS, read_table
from scrimmage.tables.row import Row, brief, is_blank, plain
from scrimmage.util.errors import InputError

SUFFIXES = tuple(suffix for suffix in FORMATS if suffix != ".parquet")
LONG_ANSWER = 200

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_LIST_OF_TEXT = re.compile(r"""\[\s*(["'\u2018\u201c\u201e].*)?\]""", re.DOTALL)
_UNCLOSED_LIST = re.compile(r'\[\s*"[^\]]*')
_NUMBERED_COLUMN = re.compile(r"(input|expected|expectedcalls?|forbiddencalls?|rubric)\d+")
_RUBRIC = re.compile(r"(?:llm-rubric|grade):\s*(.+)", re.DOTALL)
_IMAGE = re.compile(r"(https?://|data:).*|.*\.(png|jpe?g|gif|webp|bmp|tiff?|heic|svg|avif)", re.IGNORECASE | re.DOTALL)


def read_tasks(path: Path, *, scored: bool = True) -> list[Task]:
    """The tasks in a file with one of `SUFFIXES`. Pass `scored=False` when a suite's own scorers will score them."""
    return read_task_file(path, scored=scored)[0]


def read_task_file(path: Path, *, scored: bool = True) -> tuple[list[Task], list[str]]:
    """The tasks, and warnings of what the file holds but the tasks leave out. Those are logged too."""
    rows = read_table(path, COLUMNS, SUFFIXES)
    readers = [_TaskReader(row, path.parent) for row in rows]
    tasks = [reader.task(task_id, scored=scored) for reader, task_id in zip(readers, _ids(rows), strict=True)]
    counts = Counter(warning for reader in readers for warning in reader.warnings)
    found = [f"In {count:,} of {len(tasks):,} tasks, {warning}" for warning, count in counts.items()]
    for warning in found:
        logging.getLogger(__name__).warning("%s: %s", path.name, warning)
    return tasks, found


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


class _TaskReader:
    def __init__(self, row: Row, folder: Path) -> None:
        self._row, self._folder = row, folder
        self._cells = {name: value for name, value in (row.other | row.known).items() if _is_filled(value)}
        self._unused = dict.fromkeys(heading for heading in row.other if heading in self._cells)
        self.warnings: list[str] = []

    def task(self, task_id: TaskId, *, scored: bool) -> Task:
        row, instruction = self._row, self._row.text("instruction")
        for heading in row.other:
            if _NUMBERED_COLUMN.fullmatch(folded(heading)) and not heading.startswith("__expected"):
                raise row.error(f'{brief(heading)} would be ignored. Put several values in one column, as ["a", "b"].')
        messages, images = self._input("input" if instruction else self._heading("input"))
        if messages and instruction:
            raise row.error(
                "both an input and an instruction. Keep the message to send, or what a simulated user wants."
            )
        if not messages and not instruction:
            raise row.error("no input or instruction. Fill one in, or delete the row.")
        written = self._texts(self._heading("expected"))
        for heading in COLUMNS.standing_in("assertions", self._unused):
            written += self._texts(heading)
        expected = tuple(text for text in written if not _RUBRIC.fullmatch(text))
        rubric = "\n".join([*self._texts("rubric"), *(found[1] for found in map(_RUBRIC.fullmatch, written) if found)])
        calls, forbidden = self._calls("expected_calls"), self._calls(self._heading("forbidden_calls"))
        recorded = self._recorded()
        if scored and not (expected or calls or rubric):
            expected = self._answer(self._heading("answer"))
            if not (expected or forbidden or any("assistant" in step for step in recorded)):
                unused = "".join(
                    f" {brief(name)} is not read as one." for name in self._unused if looks_like_a_check(name)
                )
                raise row.error(f"nothing would score this task. Give it expected, expected_calls or a rubric.{unused}")
        pictures = [self._image(source) for source in (*images, *self._image_sources())]
        tags = [tag.strip() for text in self._texts("tags") for tag in re.split(r"[,;\n]", text) if tag.strip()]
        agent, split = row.text("agent"), self._cells.get(self._heading("split"))
        self._warn_of_unused(scored)
        try:
            return Task(
                task_id,
                input=messages[0] if len(messages) == 1 else messages,
                instruction=instruction,
                expected=expected[0] if len(expected) == 1 else expected,
                expected_calls=calls,
                rubric=rubric,
                agent=agent,
                tags=tuple(tags),
                data=plain({name: value for name, value in row.other.items() if not (recorded and name == "recorded")}),
                recorded=recorded or (),
                forbidden_calls=forbidden,
                images=pictures,
                split="" if isinstance(split, list | dict | None) else str(split).strip(),
            )
        except InputError as error:
            raise row.error(str(error).removeprefix(f"Task {task_id!r}: ")) from None

    def _heading(self, column: str) -> str:
        """The heading under which this row has the column's value."""
        if column in self._row.known and column in self._cells:
            return column
        found = COLUMNS.standing_in(column, self._unused)
        if column == "input" and len(found) > 1:
            raise self._row.error(f"{brief(found[0])} or {brief(found[1])} could be the message. Rename one to input.")
        return found[0] if found else column

    def _value(self, heading: str) -> object:
        self._unused.pop(heading, None)
        return self._cells.get(heading)

    def _texts(self, heading: str) -> tuple[str, ...]:
        row, value = self._row, self._value(heading)
        if row.flat and isinstance(value, str) and (_LIST_OF_TEXT.fullmatch(value) or _UNCLOSED_LIST.fullmatch(value)):
            value = _spelt_list(value)
            if value is None:
                raise row.error(
                    f'{heading} looks like a list, but cannot be read. Write ["a", "b"], with straight quotes.'
                )
        items = value if isinstance(value, list) else [value]
        return tuple(text for item in items if (text := row.as_text(item, heading)))

    def _input(self, heading: str) -> tuple[tuple[str, ...], list[str]]:
        """The user's messages, and the images of the first."""
        try:
            chat = as_chat(self._value(heading), flat=self._row.flat)
            texts, images, others = read_chat(chat) if chat else ([], [], [])
        except ValueError as error:
            raise self._row.error(f"in {heading}, {error}") from None
        if others:
            self.warnings.append(
                f"the {' and '.join(sorted(set(others)))} messages in {brief(heading)} are not sent. The user's are "
                "sent in turn, and the team follows its own instructions and writes its own replies."
            )
        return tuple(self._row.as_text(text, heading) for text in texts) or self._texts(heading), images

    def _answer(self, heading: str) -> tuple[str, ...]:
        answers = tuple(dict.fromkeys(self._texts(heading)))
        if len(answers) > 1:
            raise self._row.error(
                f"{brief(heading)} has several values. If all must be said, name the column expected. "
                "If one is enough, write says-any: a, b"
            )
        answers = tuple(answer.rpartition("\n#### ")[2] for answer in answers)  # Worked solutions end in this way.
        if answers and len(answers[0]) > LONG_ANSWER:
            self.warnings.append(f"the long text in {brief(heading)} must be said word for word. A rubric may suit it.")
        return answers

    def _calls(self, heading: str) -> tuple[ExpectedCall, ...]:
        value = self._value(heading)
        text = self._row.as_text(value, heading) if self._row.flat else value
        try:
            return tuple(read_calls(text))
        except ValueError as error:
            raise self._row.error(f"in {heading}, {error}") from None

    def _recorded(self) -> list[dict[str, Any]]:
        """A column of this name that holds no list of steps, such as a date, is the user's own data."""
        value = self._value("recorded")
        if self._row.flat and isinstance(value, str) and re.match(r"\[\s*\{", value):
            try:
                value = json.loads(value, strict=False)
            except (ValueError, RecursionError):
                raise self._row.error("recorded is not valid JSON. Check its quotes and brackets.") from None
        return plain(value) if isinstance(value, list) and all(isinstance(step, dict) for step in value) else []

    def _image_sources(self) -> list[str]:
        heading = self._heading("images")
        value = self._cells.get(heading, [])
        is_text = all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))
        texts = self._texts(heading) if is_text else ()
        sources = [source.strip() for text in texts for source in re.split(r"\n|[,;]\s+(?=\S)", text)]
        sources = [name for each in sources for name in ([each] if ":" in each else re.split(r"(?<=\w)[,;]", each))]
        if value and not any(map(_IMAGE.fullmatch, sources)):  # Such as the name of a container's image.
            self.warnings.append(f"{brief(heading)} names no picture's file or URL, so nothing in it is sent.")
            return []
        return sources

    def _image(self, source: str) -> Image:
        is_url = source.startswith(("http://", "https://", "data:"))
        try:
            return Image.of(source if is_url else self._folder / Path(source.replace("\\", "/")).expanduser())
        except InputError as error:
            raise self._row.error(str(error)) from None

    def _warn_of_unused(self, scored: bool) -> None:
        for heading in self._unused:
            if looks_like_a_check(heading):
                unless = "" if scored else ", unless a scorer reads it from Task.data"
                self.warnings.append(f"{brief(heading)} is not checked{unless}. To check it, put it under expected.")
            elif looks_like_input(heading) and scored:
                self.warnings.append(f"{brief(heading)} is not sent to the team. To send it, put it in the input.")


def _is_filled(value: object) -> bool:
    return not is_blank(value) and value not in ([], "[]")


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
