"""What of a log is searched, and what someone typed as a query for SQLite's FTS5."""

import json
import re
from collections.abc import Iterator, Sequence

from scrimmage.core.addresses import SYSTEM
from scrimmage.core.events import Event, Message, Note, Retry, RunEnded, ToolResult
from scrimmage.harness.record import Summary
from scrimmage.util.errors import InputError

TOKENIZER = "unicode61 remove_diacritics 2"
MOST_TERMS = 32
GAP = "\x1f"
"""Put around each character of a script that has no spaces, so that any run of them is found as a phrase."""

# A task's expected calls would be found as if they had been made. The others repeat the log, or hold settings.
_UNSAID_NOTES = {"expected", "evidence", "frame", "graph", "kept_for_judges", "pause", "variables", "writing_tools"}
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\[nrt"\\/])+')
_TERM = re.compile(r'["“”]([^"“”]*)["“”]?|([^\s"“”]+)')


def event_texts(events: Sequence[Event]) -> list[str]:
    """One for each event. An imported log opens with its system prompt, which would match in every episode."""
    first_said = next((n for n, e in enumerate(events) if isinstance(e, Message) and e.sender != SYSTEM), 0)
    return ["" if n < first_said and isinstance(e, Message) else _text(e) for n, e in enumerate(events)]


def _text(event: Event) -> str:
    if isinstance(event, Message):
        calls = (f"{call.name} {_unescaped(call.arguments)}" for call in event.calls)
        return "\n".join(filter(None, [event.text, *calls, event.private.reasoning if event.private else ""]))
    if isinstance(event, ToolResult):
        return _unescaped(event.text) + (f"\n{event.crash.type}: {event.crash.message}" if event.crash else "")
    if isinstance(event, Note) and event.kind not in _UNSAID_NOTES:
        return " ".join([event.kind, *_values(event.data)])
    if isinstance(event, RunEnded):
        return event.detail
    return event.reason if isinstance(event, Retry) else ""


def summary_text(summary: Summary) -> str:
    return f"{summary.team} task {summary.task} " + " ".join([summary.reason, *summary.tags, *summary.flags])


def indexable(text: str) -> str:
    text = text.replace("\0", " ")
    return text if text.isascii() else _UNSPACED.sub(rf"{GAP}\g<0>{GAP}", text)


def query_terms(typed: str) -> list[str]:
    """A word matches the start of a word, and a quotation those very words. Nothing typed is read as syntax."""
    found = [(quoted or word, "" if quoted else "*") for quoted, word in _TERM.findall(typed)]
    if len(found) > MOST_TERMS:
        raise InputError(f"A search takes up to {MOST_TERMS} words. Put a longer passage in double quotes.")
    return [f'"{indexable(text)}"{prefix}' for text, prefix in found if any(map(str.isalnum, text))]


def _unescaped(text: str) -> str:
    if "\\" not in text or not text.lstrip().startswith(("{", "[", '"')):
        return text
    decoded = _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
    return decoded.encode(errors="replace").decode()  # SQLite refuses half of a surrogate pair.


def _values(data: object) -> Iterator[str]:
    if isinstance(data, dict | list):
        for value in data.values() if isinstance(data, dict) else data:
            yield from _values(value)
    elif data is not None:
        yield str(data)
