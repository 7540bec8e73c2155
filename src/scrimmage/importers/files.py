"""The conversations in a file or folder of logs, whatever their format."""

import logging
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from scrimmage.core.messages import encodable
from scrimmage.harness.record import Key, Record
from scrimmage.importers import llmafia, tau2_results, tau_runs, who_and_when
from scrimmage.importers.chats.entries import LogExchange
from scrimmage.importers.chats.events import events_of
from scrimmage.importers.chats.exchanges import read_exchange, read_lone_message, session_of
from scrimmage.importers.chats.messages import is_message, read_messages
from scrimmage.importers.joining import Joiner
from scrimmage.importers.json_stream import LIST_KEYS, json_values
from scrimmage.importers.records import record_of
from scrimmage.importers.traces import otel, platforms
from scrimmage.importers.traces.span import LoggedSpan
from scrimmage.importers.unread import Unread, shape_of
from scrimmage.util.errors import InputError

MAX_FILES = 100_000
SUFFIXES = (".json", ".jsonl", ".ndjson")
ADVICE = "Name a folder that compare or serve wrote, or JSON logs of chats, requests or traces."

_Found = Record | LogExchange | LoggedSpan


class Imported(NamedTuple):
    record: Record
    metadata: dict[str, Any]
    """What the log holds beside the messages."""


def read_logs(path: Path) -> list[Record]:
    """Every conversation in a file, or in the files under a folder."""
    uses: Counter[Key] = Counter()
    unique = []
    for record, _ in stream_logs(path):  # Two files may use one id.
        summary = record.summary
        while uses[summary.key]:
            uses[summary.key] += 1
            summary = replace(summary, trial=summary.trial + uses[summary.key] - 1)
        uses[summary.key] = 1
        unique.append(replace(record, summary=summary))
    return unique


def stream_logs(path: Path) -> Iterator[Imported]:
    """One conversation at a time. At the end, a warning counts and names whatever was not read."""
    if not path.exists():
        raise InputError(f"There is no {path}. {ADVICE}")
    unread, is_empty = Unread(), True
    try:
        with closing(Joiner(unread)) as joiner:
            for imported in _LogReader(path, joiner, unread).conversations():
                is_empty = False
                yield imported
    except RecursionError:
        raise InputError(f"The value on {unread.place} is nested too deeply. Correct it, or move it away.") from None
    except sqlite3.OperationalError as error:
        raise InputError(
            f"Cannot sort {path} in a temporary file: {error}. Set TMPDIR to a folder with room."
        ) from None
    if is_empty:
        found = "".join(f" Not read: {line}." for line in unread.lines()[:3])
        raise InputError(f"{path} holds no conversation.{found} {ADVICE}")
    for line in unread.lines():
        logging.getLogger(__name__).warning("Not read: %s.", line)


def read_json(path: Path) -> Any:
    """One JSON value, or a list of them if there is one on each line."""
    unread = Unread()
    values = [list(value) if isinstance(value, Iterator) else value for value in json_values(path, unread)]
    if problems := unread.lines():
        raise InputError(f"Found {problems[0]}. Correct it, or move it away.")
    return values[0] if len(values) == 1 else values


def is_tau_results(path: Path) -> bool:
    if not path.is_file():
        return False
    with closing(json_values(path, Unread())) as values:
        value = next(values, None)
        return isinstance(value, list | Iterator) and tau_runs.is_run(next(iter(value), None))


def _files_in(folder: Path) -> list[Path]:
    files = list(islice(folder.rglob("*"), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise InputError(f"{folder} holds over {MAX_FILES:,} files. Name the part of it that holds the logs.")
    logs = (f for f in files if f.name == llmafia.DAY or f.name.lower().removesuffix(".gz").endswith(SUFFIXES))
    return sorted(filter(Path.is_file, logs), key=lambda path: (path.parent, len(path.name), path.name))


def _stem(path: Path) -> str:
    return encodable(Path(path.name.removesuffix(".gz")).stem)


class _LogReader:
    def __init__(self, source: Path, joiner: Joiner, unread: Unread) -> None:
        self._source, self._joiner, self._unread = source, joiner, unread
        self._team = (encodable(source.resolve().name) if source.is_dir() else _stem(source)) or "logs"

    def conversations(self) -> Iterator[Imported]:
        for path in _files_in(self._source) if self._source.is_dir() else [self._source]:
            try:
                yield from self._in_file(path)
            except msgspec.ValidationError as error:
                raise InputError(f"{path} is not as expected: {error}. Correct it, or move it away.") from None
            except OSError as error:
                raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
        yield from map(self._imported, self._joiner.conversations())

    def _in_file(self, path: Path) -> Iterator[Imported]:
        if path.name == llmafia.DAY:
            yield Imported(llmafia.read_game(path.parent, read_json(path.with_name("config.json"))), {})
        elif not (path.name == "config.json" and path.with_name(llmafia.DAY).exists()):
            found = (each for value in json_values(path, self._unread) for each in self._in_value(value, path))
            yield from self._named(found, path)

    def _named(self, found: Iterator[_Found], path: Path) -> Iterator[Imported]:
        """A conversation with no id is named by its file, and by its number if there are several."""
        start, stem = list(islice(found, 2)), _stem(path)
        for number, each in enumerate(chain(start, found), 1):
            if isinstance(each, Record):
                yield Imported(each, {})
            elif isinstance(each, LoggedSpan):
                self._joiner.add_span(each)
            elif each.sent:
                if each.is_lone_message and not each.session:  # The file is the conversation.
                    each.session, each.id = encodable(str(path)), stem
                elif each.id is None:
                    each.id = each.session or (f"{stem}:{number}" if len(start) > 1 else stem)
                if whole := self._joiner.add(each):
                    yield self._imported(whole)

    def _imported(self, whole: LogExchange) -> Imported:
        place, self._unread.place = self._unread.place, whole.place
        events = events_of(whole.sent, self._unread)
        self._unread.place = place
        assert whole.id is not None
        return Imported(record_of(events, whole.team or self._team, whole.id, whole.score, whole.trial), whole.metadata)

    def _in_value(self, value: Any, path: Path) -> Iterator[_Found]:
        if isinstance(value, dict):
            yield from self._in_object(value, path)
        elif isinstance(value, list | Iterator):
            yield from self._in_list(iter(value), path)
        else:
            self._unread.add(f"a record {shape_of(value)}")

    def _in_list(self, items: Iterator[Any], path: Path) -> Iterator[_Found]:
        start = list(islice(items, 3))
        items = chain(start, items)
        if start and tau_runs.is_run(start[0]):
            yield from tau_runs.read_tau(path, list(items), self._unread)
        elif start and tau2_results.is_run(start[0]):
            yield from tau_runs.read_tau2(path, list(items), self._unread)
        elif any(is_message(item) and not session_of(item) for item in start):
            yield LogExchange(read_messages(list(items), self._unread), place=self._unread.place)
        else:
            for item in items:
                yield from self._in_value(item, path)

    def _in_object(self, value: dict[str, Any], path: Path) -> Iterator[_Found]:
        unread = self._unread
        if who_and_when.is_run(value):
            yield who_and_when.read_run(path, value)
        elif tau2_results.is_results(value) or tau2_results.is_run(value):
            yield from tau_runs.read_tau2(path, [value] if "traj" in value else value, unread)
        elif platforms.is_langsmith(value):
            yield from platforms.read_langsmith(value, unread)
        elif platforms.is_langfuse(value):
            yield from platforms.read_langfuse(value, unread)
        elif otel.is_otel(value):
            yield from otel.read_otel(value, unread)
        elif exchange := read_exchange(value, unread):
            yield exchange
        elif is_message(value):
            yield read_lone_message(value, unread)
        elif inner := [value[key] for key in (*LIST_KEYS, "trace") if isinstance(value.get(key), list | dict)]:
            for each in inner:
                yield from self._in_value(each, path)
        else:
            unread.add(f"a record {shape_of(value)}")
