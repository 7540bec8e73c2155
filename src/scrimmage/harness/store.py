"""`runs.sqlite`: a sweep's episodes, each written in one transaction as it ends."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

import msgspec
from filelock import FileLock, Timeout

from scrimmage.core.events import Event
from scrimmage.core.prompt import Prompt, ToolSchema, digest
from scrimmage.harness.record import Key, Record, Summary
from scrimmage.util.errors import InputError, ScrimmageError

FILE_NAME = "runs.sqlite"
LOCK_NAME = ".lock"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"SCRM")

# `task` has no type, so that ids come back as the numbers or the text that they were.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE episodes (
    id INTEGER PRIMARY KEY, team TEXT NOT NULL, distractors INTEGER NOT NULL, task NOT NULL, trial INTEGER NOT NULL,
    status TEXT NOT NULL, score REAL, finished INTEGER NOT NULL, spent REAL, summary TEXT NOT NULL,
    UNIQUE (team, distractors, task, trial)
);
CREATE TABLE logs (episode INTEGER PRIMARY KEY REFERENCES episodes, events BLOB NOT NULL);
CREATE TABLE prompts (digest TEXT PRIMARY KEY, parts TEXT NOT NULL);
CREATE TABLE parts (digest TEXT PRIMARY KEY, json TEXT NOT NULL);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_BY_KEY = "team = ? AND distractors = ? AND task = ? AND trial = ?"
# What was paid for an attempt that is replaced stays paid.
_SAVE = """
INSERT INTO episodes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (team, distractors, task, trial) DO UPDATE
SET status = excluded.status, score = excluded.score, finished = excluded.finished, summary = excluded.summary,
    spent = spent + excluded.spent
"""
_SUMMARY = msgspec.json.Decoder(Summary)
_EVENTS = msgspec.json.Decoder(list[Event])


class GrowingLog:
    """The stored form of a log that is saved after each turn. Each event is encoded and compressed only once."""

    def __init__(self) -> None:
        self.length = 0
        self._compressor = zlib.compressobj(1, memLevel=1)  # Small blocks, as the open one is ended at each save.
        self._compressed = self._compressor.compress(b"[")

    def extended_to(self, events: Sequence[Event]) -> bytes:
        """The events must start with those that it holds."""
        if new := events[self.length :]:
            self._compressed += self._compressor.compress(b"," * bool(self.length) + msgspec.json.encode(new)[1:-1])
            self.length = len(events)
        ending = self._compressor.copy()
        return self._compressed + ending.compress(b"]") + ending.flush()


class Store:
    """Any number of readers, and one writer."""

    def __init__(self, folder: Path | str, *, write: bool = False) -> None:
        self.folder = Path(folder).parent if Path(folder).name == FILE_NAME else Path(folder)
        self.path = self.folder / FILE_NAME
        with ExitStack() as opened, self._explained():
            if write:
                self._lock(opened)
            elif not self.path.is_file():
                raise InputError(f"There is no {FILE_NAME} in {self.folder}. Name a folder that compare wrote.")
            self._db = self._connect(write)
            opened.callback(self._db.close)
            self._check_format(write)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._opened.close()

    def setting(self, name: str) -> Any:
        rows = self._query("SELECT value FROM settings WHERE name = ?", name)
        return msgspec.json.decode(rows[0][0]) if rows else None

    def save_settings(self, settings: Mapping[str, Any]) -> None:
        with self._explained(), self._db:
            self._db.executemany("REPLACE INTO settings VALUES (?, ?)", [(k, _json(v)) for k, v in settings.items()])

    def save(self, record: Record, *, is_paid: bool = True, log: GrowingLog | None = None) -> None:
        """Pass `is_paid=False` for an episode whose cost is counted here already."""
        from scrimmage.harness.scoring.judge import UNREADABLE  # Readers start sooner without it.

        summary = record.summary
        key = msgspec.structs.astuple(summary.key)
        finished = summary.score is not None or summary.reason == UNREADABLE
        events = log.extended_to(record.events) if log else zlib.compress(msgspec.json.encode(record.events), 1)
        with self._explained(), self._db:
            paid = summary.spent if is_paid else 0
            self._db.execute(_SAVE, (*key, summary.status, summary.score, finished, paid, _json(summary)))
            self._db.execute(f"REPLACE INTO logs SELECT id, ? FROM episodes WHERE {_BY_KEY}", (events, *key))
            for name, prompt in record.prompts.items():
                if not self._query("SELECT 1 FROM prompts WHERE digest = ?", name):
                    self._save_prompt(name, prompt)

    def is_finished(self, key: Key) -> bool:
        return bool(self._query(f"SELECT 1 FROM episodes WHERE finished AND {_BY_KEY}", *msgspec.structs.astuple(key)))

    def has_finished_episodes(self) -> bool:
        return bool(self._query("SELECT 1 FROM episodes WHERE finished LIMIT 1"))

    def count_finished(self) -> int:
        return int(self._query("SELECT count(*) FROM episodes WHERE finished")[0][0])

    def has_writer(self) -> bool:
        """The system frees the lock of a process that dies, however it does."""
        lock = self.folder / LOCK_NAME
        try:
            with FileLock(lock, timeout=0.02, poll_interval=0.005) if lock.exists() else nullcontext():
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def spent(self) -> float | None:
        """Dollars paid so far, or None if any part is unknown."""
        dollars, known, episodes = self._query("SELECT total(spent), count(spent), count(*) FROM episodes")[0]
        return float(dollars) if known == episodes else None

    def summaries(self) -> list[Summary]:
        with self._explained():
            return [_SUMMARY.decode(row[0]) for row in self._db.execute("SELECT summary FROM episodes ORDER BY id")]

    def revision(self) -> str:
        """Changes whenever an episode is added or replaced."""
        count = checksum = 0
        with self._explained():
            for (summary,) in self._db.execute("SELECT CAST(summary AS BLOB) FROM episodes ORDER BY id"):
                count, checksum = count + 1, zlib.crc32(summary, checksum)
        return f"{count}-{checksum}"

    def summary(self, key: Key) -> Summary | None:
        rows = self._query(f"SELECT summary FROM episodes WHERE {_BY_KEY}", *msgspec.structs.astuple(key))
        return _SUMMARY.decode(rows[0][0]) if rows else None

    def events(self, key: Key) -> list[Event]:
        query = f"SELECT events FROM logs JOIN episodes ON id = episode WHERE {_BY_KEY}"
        rows = self._query(query, *msgspec.structs.astuple(key))
        with self._explained():
            return _EVENTS.decode(zlib.decompress(rows[0][0])) if rows else []

    def prompt(self, name: str) -> Prompt:
        names = msgspec.json.decode(self._query("SELECT parts FROM prompts WHERE digest = ?", name)[0][0])
        parts = [msgspec.json.decode(self._query("SELECT json FROM parts WHERE digest = ?", n)[0][0]) for n in names]
        instructions, output_schema, *tools = parts
        return Prompt(instructions, tuple(ToolSchema(**tool) for tool in tools), output_schema)

    def _save_prompt(self, name: str, prompt: Prompt) -> None:
        texts = [_json(part) for part in (prompt.instructions, prompt.output_schema, *prompt.tools)]
        self._db.executemany("INSERT OR IGNORE INTO parts VALUES (?, ?)", [(digest(text), text) for text in texts])
        self._db.execute("INSERT INTO prompts VALUES (?, ?)", (name, _json([digest(text) for text in texts])))

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._explained():
            return self._db.execute(sql, values).fetchall()

    def _lock(self, opened: ExitStack) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            opened.enter_context(FileLock(self.folder / LOCK_NAME, timeout=0.2))  # A reader may be trying it.
        except Timeout:
            raise InputError(
                f"Another sweep is writing to {self.folder}. Wait for it, or give another --out."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.folder}: {error.strerror}. Give another --out.") from None

    def _connect(self, write: bool) -> sqlite3.Connection:

        # A WAL database in a folder that cannot be written to opens only as an immutable one.
        options = "mode=rwc" if write else "mode=rw" if os.access(self.folder, os.W_OK) else "immutable=1"
        return sqlite3.connect(f"{self.path.resolve().as_uri()}?{options}", uri=True, timeout=30)

    def _check_format(self, write: bool) -> None:
        version, application = (self._query(f"PRAGMA {name}")[0][0] for name in ("user_version", "application_id"))
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {version}, which is newer than this scrimmage reads "
                f"({FORMAT_VERSION}). Upgrade scrimmage."
            )
        if write and not self._query("SELECT 1 FROM sqlite_master"):
            self._db.executescript("PRAGMA journal_mode = WAL;" + _SCHEMA)
        elif application != APPLICATION_ID:
            raise InputError(f"{self.path} holds no scrimmage sweep. Name another folder.")
        self._db.execute("PRAGMA synchronous = NORMAL" if write else "PRAGMA query_only = ON")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise ScrimmageError(
                f"Cannot use {self.path}: {error}. If the disk is full, free some space and run the same command: "
                "finished episodes are kept."
            ) from None
        except (sqlite3.DatabaseError, msgspec.DecodeError, zlib.error) as error:
            raise InputError(f"{self.path} is damaged or is no sweep ({error}). Name another folder.") from None


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
