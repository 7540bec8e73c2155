"""Replies kept on disk by request and trial, so that a rerun is free."""

import sqlite3
from pathlib import Path

import msgspec
from msgspec.structs import replace

from scrimmage.core.errors import ProviderError
from scrimmage.core.finish import DISCARDED
from scrimmage.core.model import Reply, Request
from scrimmage.core.prompt import digest
from scrimmage.util.errors import InputError


class ReplyCache:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS replies_v1 (key TEXT PRIMARY KEY, reply BLOB NOT NULL);"
            )
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"Cannot use the response cache {path}: {error}. Delete it, or leave out --cache."
            ) from None

    def __del__(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    @staticmethod
    def key(model: str, request: Request) -> str:
        parts = [model, request.prompt.digest, request.messages, request.settings, request.trial]
        return digest(msgspec.json.encode(parts))

    def get(self, key: str) -> Reply | None:
        row = self._execute("SELECT reply FROM replies_v1 WHERE key = ?", key).fetchone()
        return replace(msgspec.json.decode(row[0], type=Reply), replayed=True) if row else None

    def put(self, key: str, reply: Reply) -> Reply:
        """The reply to go on with. When two episodes ask the same at once, both follow the one that a rerun will."""
        if reply.is_empty or reply.finish == DISCARDED:  # It is about to be asked for again.
            return reply
        self._execute("INSERT OR IGNORE INTO replies_v1 VALUES (?, ?)", key, msgspec.json.encode(reply))
        return replace(self.get(key) or reply, usage=reply.usage, replayed=False)

    def _execute(self, sql: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._db.execute(sql, values)
        except sqlite3.Error as error:  # Whatever this is, it is not the team's fault.
            raise ProviderError(
                "cache_failed", f"Cannot use the response cache {self._path}: {error}.", retry=False
            ) from None
