"""Where in one episode a search's words or tool occur."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from scrimmage.core.events import Event
from scrimmage.report.viewer.search_index import tool_calls
from scrimmage.report.viewer.search_text import GAP, TOKENIZER, event_texts, indexable, query_terms

MOST_HITS = 500
_MARK = "\x02"
_BEFORE, _AFTER = 30, 110


class Hit(NamedTuple):
    event: int
    excerpt: list[str]
    """Text and matches in turn."""


def find_hits(events: Sequence[Event], typed: str = "", tool: str = "") -> list[Hit]:
    """The events that hold all the words, or if none does, any. Without words, the calls of the tool."""
    texts = [text.replace(_MARK, " ") for text in event_texts(events)]
    if terms := query_terms(typed):
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute(f"CREATE VIRTUAL TABLE log USING fts5(text, tokenize='{TOKENIZER}')")
            db.executemany("INSERT INTO log (rowid, text) VALUES (?, ?)", enumerate(map(indexable, texts)))
            query = "SELECT rowid, highlight(log, 0, ?1, ?1) FROM log WHERE log MATCH ?2 ORDER BY rowid LIMIT ?3"
            for joint in (" AND ", " OR "):
                if rows := db.execute(query, (_MARK, joint.join(terms), MOST_HITS)).fetchall():
                    return [Hit(index, _excerpt(marked)) for index, marked in rows]
    called = dict.fromkeys(index for index, name in tool_calls(events) if name == tool)
    return [Hit(n, _excerpt(texts[n].replace(tool, f"{_MARK}{tool}{_MARK}", 1))) for n in list(called)[:MOST_HITS]]


def _excerpt(marked: str) -> list[str]:
    """The first match, with a little of what stands around it."""
    before, mark, rest = marked.replace(GAP, "").partition(_MARK)
    if not mark:
        return [before[:_AFTER]]
    end = max(0, rest.find(_MARK)) + _AFTER
    if len(before) > _BEFORE:
        before = "…" + before[-_BEFORE:].split(" ", 1)[-1]
    parts = re.sub(r"\s+", " ", before + mark + rest[:end]).split(_MARK)
    if rest[end:]:
        parts[-1] += "…"
    return parts
