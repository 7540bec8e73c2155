"""Finds a folder's episodes by their text, their tools and their cause of failure."""

import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

import msgspec

from scrimmage.analysis.failures.diagnosis import diagnose
from scrimmage.analysis.failures.trace import PromptOf
from scrimmage.core.events import Event, Message, ToolResult
from scrimmage.harness.record import Key, Summary
from scrimmage.harness.store import Store
from scrimmage.report.viewer.search_text import TOKENIZER, event_texts, indexable, query_terms, summary_text
from scrimmage.util.errors import InputError

SECONDS_A_REQUEST = 0.4
_BETWEEN_EVENTS = " \ue000 "
"""A word that nobody types, so that no phrase is found across two events."""


class IndexedEpisode(NamedTuple):
    row: int
    version: int
    tools: frozenset[str] = frozenset()
    cause: str | None = None
    is_readable: bool = True


class SearchOutcome(NamedTuple):
    keys: list[Key]
    tools: Counter[str]
    causes: Counter[str]
    """How many of all the episodes that were read have each."""
    read: int
    unread: int
    damaged: int


class SearchIndex:
    """Kept in a temporary database, since the folder may be read-only, and its text is to be left nowhere else.

    Each search first reads new episodes for a moment. So a large folder answers at once, with those read so far.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute(f"CREATE VIRTUAL TABLE episodes USING fts5(text, content='', tokenize='{TOKENIZER}')")
        self._rows = count()
        self._episodes: dict[Key, IndexedEpisode] = {}
        self._unread: list[Summary] = []
        self._revision = ""

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def search(self, store: Store, typed: str = "", tool: str = "", cause: str = "") -> SearchOutcome:
        """The episodes that hold every word, called the tool and failed of the cause. An empty one asks nothing."""
        terms = query_terms(typed)
        with self._lock:
            self._read_more(store)
            query = "SELECT rowid FROM episodes WHERE episodes MATCH ?"
            rows = {row for (row,) in self._db.execute(query, [" AND ".join(terms)])} if terms else set()
            episodes, unread = dict(self._episodes), len(self._unread)
        worded = ((key, each) for key, each in episodes.items() if not typed.strip() or each.row in rows)
        keys = [key for key, each in worded if (not tool or tool in each.tools) and cause in ("", each.cause)]
        tools = Counter(name for each in episodes.values() for name in each.tools)
        causes = Counter(each.cause for each in episodes.values() if each.cause)
        damaged = sum(not each.is_readable for each in episodes.values())
        return SearchOutcome(keys, tools, causes, len(episodes), unread, damaged)

    def _read_more(self, store: Store) -> None:
        if not self._unread and (revision := store.revision()) != self._revision:
            summaries, known = store.summaries(), self._episodes
            self._episodes = {s.key: known[s.key] for s in summaries if _is_current(known.get(s.key), s)}
            self._unread = [summary for summary in reversed(summaries) if summary.key not in self._episodes]
            self._revision = revision
        deadline, prompt_of = time.monotonic() + SECONDS_A_REQUEST, cache(store.prompt)
        with self._db:
            while self._unread:
                self._add(store, self._unread[-1], prompt_of)
                self._unread.pop()
                if time.monotonic() >= deadline:
                    break

    def _add(self, store: Store, summary: Summary, prompt_of: PromptOf) -> None:
        """A replaced episode gets a new row. Its old one stays, and leads to no episode."""
        entry = IndexedEpisode(next(self._rows), _version(summary))
        try:
            events = store.events(summary.key)
        except InputError:
            events, entry = [], entry._replace(is_readable=False)
        text = _BETWEEN_EVENTS.join(filter(None, [summary_text(summary), *event_texts(events)]))
        self._db.execute("INSERT INTO episodes (rowid, text) VALUES (?, ?)", (entry.row, indexable(text)))
        diagnosis = summary.diagnosis or diagnose(summary, events, prompt_of)
        tools = frozenset(tool for _, tool in tool_calls(events))
        self._episodes[summary.key] = entry._replace(tools=tools, cause=diagnosis.cause if diagnosis else None)


def tool_calls(events: Sequence[Event]) -> list[tuple[int, str]]:
    """Each call's position and its tool's own name. A call that code made has only its result in the log."""
    calls: dict[object, tuple[int, str]] = {}
    for index, event in enumerate(events):
        if isinstance(event, Message):
            calls |= {(event.sender, call.id): (index, call.name) for call in event.calls}
        elif isinstance(event, ToolResult):
            asked, _ = calls.pop((event.sender, event.call_id), (index, ""))
            calls[index] = asked, event.tool
    return sorted(calls.values())


def _version(summary: Summary) -> int:
    return hash(msgspec.json.encode(summary))


def _is_current(known: IndexedEpisode | None, summary: Summary) -> bool:
    return known is not None and known.version == _version(summary)
