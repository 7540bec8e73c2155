"""Joining requests, spans and lone messages into conversations. They come in any order, so they wait on disk."""

import hashlib
import sqlite3
from collections.abc import Iterator
from itertools import groupby

import msgspec

from scrimmage.importers.chats.entries import LogEntry, LogExchange, added_to, last_of_assistant
from scrimmage.importers.traces.assembly import assemble
from scrimmage.importers.traces.span import LoggedSpan
from scrimmage.importers.unread import Unread

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -64000;
CREATE TABLE spans (trace TEXT, time REAL, body BLOB);
CREATE INDEX by_trace ON spans (trace, time);
CREATE TABLE bodies (id INTEGER PRIMARY KEY, body BLOB);
CREATE TABLE parts (
    id INTEGER PRIMARY KEY, session TEXT, time REAL, continues TEXT, ending TEXT, response TEXT, next INTEGER
);
CREATE INDEX by_session ON parts (session, time) WHERE session IS NOT NULL;
CREATE INDEX by_ending ON parts (ending, time) WHERE next IS NULL AND ending IS NOT NULL;
CREATE INDEX by_response ON parts (response, time) WHERE next IS NULL AND response IS NOT NULL;
"""
_EXCHANGE = msgspec.json.Decoder(LogExchange)
_SPAN = msgspec.json.Decoder(LoggedSpan)


class Joiner:
    def __init__(self, unread: Unread) -> None:
        self._unread = unread
        self._db = sqlite3.connect("", check_same_thread=False)  # A private file, which SQLite deletes.
        self._db.executescript(_SCHEMA)
        self._is_empty = True

    def close(self) -> None:
        self._db.close()

    def add(self, exchange: LogExchange) -> LogExchange | None:
        """It is given back at once if it is a whole conversation, and none before it is waiting."""
        is_part = exchange.received or exchange.previous_response_id
        if self._is_empty and not (exchange.session or is_part):
            return exchange
        self._is_empty = False
        links: list[str | None] = [None, None, None]
        if is_part and not exchange.session:
            continues = exchange.previous_response_id or _digest(exchange.sent)
            ending = _digest(exchange.sent + exchange.received)
            links = [continues, None if ending == continues else ending, exchange.response_id or None]
        row = self._db.execute("INSERT INTO bodies VALUES (NULL, ?)", [msgspec.json.encode(exchange)]).lastrowid
        values = [row, exchange.session or None, exchange.time, *links]
        self._db.execute("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, NULL)", values)
        return None

    def add_span(self, span: LoggedSpan) -> None:
        self._db.execute("INSERT INTO spans VALUES (?, ?, ?)", [span.trace, span.time, msgspec.json.encode(span)])

    def conversations(self) -> Iterator[LogExchange]:
        """Those that were kept waiting, in the order in which they began."""
        self._is_empty = False
        self._add_traces()
        self._link_sessions()
        self._link_histories()
        firsts = "SELECT id FROM parts WHERE id NOT IN (SELECT next FROM parts WHERE next IS NOT NULL) ORDER BY id"
        for (first,) in self._db.execute(firsts):
            parts = self._parts_from(first)
            whole = next(parts)
            self._unread.place = whole.place
            if whole.previous_response_id:
                self._unread.add("the start of a conversation, as its previous_response_id is not in the log")
            whole.sent, whole.received = whole.sent + whole.received, []
            for part in parts:
                _extend(whole, part)
            yield whole

    def _parts_from(self, row: int | None) -> Iterator[LogExchange]:
        while row is not None:
            body, row = self._db.execute(
                "SELECT body, next FROM parts JOIN bodies USING (id) WHERE id = ?", [row]
            ).fetchone()
            yield _EXCHANGE.decode(body)

    def _add_traces(self) -> None:
        for (trace,) in self._db.execute("SELECT trace FROM spans GROUP BY trace ORDER BY min(time), min(rowid)"):
            rows = self._db.execute("SELECT body FROM spans WHERE trace = ? ORDER BY time, rowid", [trace])
            spans = [_SPAN.decode(body) for (body,) in rows]
            self._unread.place = spans[0].place
            if exchange := assemble(spans, self._unread):
                self.add(exchange)

    def _link_sessions(self) -> None:
        rows = self._db.execute("SELECT session, id FROM parts WHERE session IS NOT NULL ORDER BY session, time, id")
        for _, session in groupby(rows, lambda row: row[0]):
            earlier = None
            for _, row in session:
                if earlier is not None:
                    self._link(earlier, row)
                earlier = row

    def _link_histories(self) -> None:
        """A request continues the response that its history ends with. Each is continued once: users can say alike."""
        query = "SELECT id FROM parts WHERE {} = ? AND next IS NULL AND id != ? ORDER BY time, id LIMIT 1"
        for row, continues in self._db.execute("SELECT id, continues FROM parts WHERE continues IS NOT NULL"):
            for column in ("ending", "response"):
                if earlier := self._db.execute(query.format(column), [continues, row]).fetchone():
                    self._link(earlier[0], row)
                    break

    def _link(self, earlier: int, later: int) -> None:
        self._db.execute("UPDATE parts SET next = ? WHERE id = ?", [later, earlier])


def _digest(entries: list[LogEntry]) -> str | None:
    """Of the conversation up to the assistant's last message. Many applications keep only its texts."""
    if (last := last_of_assistant(entries)) < 0:
        return None
    said = [entry.text.strip() for entry in entries[:last] if entry.role in ("user", "assistant") and not entry.calls]
    steps = 0  # The same call can be made again and again in one turn.
    if entries[last].calls:
        steps = next((at for at, entry in enumerate(reversed(entries[:last])) if entry.role == "user"), 0)
    return hashlib.blake2b(msgspec.json.encode([said, steps, entries[last].signature]), digest_size=12).hexdigest()


def _extend(whole: LogExchange, part: LogExchange) -> None:
    added = part.sent if part.is_lone_message else added_to(whole.sent, part.sent)
    if added is None:
        added = [entry for entry in part.sent if entry.role != "system"]
        if part.received and any(entry.role == "assistant" for entry in added):  # A history that was reworded.
            added = added[max((at for at, entry in enumerate(added) if entry.role == "user"), default=0) :]
    whole.sent += added + part.received
    whole.metadata = part.metadata | whole.metadata
    whole.score = whole.score if part.score is None else part.score
