"""A logged message and a logged request, in no provider's format."""

import json
from typing import Any, Literal

from msgspec import Struct

from scrimmage.importers.json_stream import parsed


class LoggedCall(Struct, array_like=True):
    name: str
    arguments: str
    id: str = ""

    @property
    def signature(self) -> tuple[str, str]:
        """The same however the arguments were spaced and ordered."""
        return self.name, json.dumps(parsed(self.arguments), sort_keys=True)


class Entry(Struct, omit_defaults=True):
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    name: str = ""
    """The speaker's, or the tool's."""
    calls: list[LoggedCall] = []
    call_id: str = ""
    failed: bool = False
    images: list[str] = []

    @property
    def signature(self) -> tuple[object, ...]:
        """The same in a response and in the history of the next request."""
        return self.role, self.text.strip(), *(call.signature for call in self.calls)


class Exchange(Struct, omit_defaults=True):
    """A whole conversation, or a part of one: a request with its response, a trace, or a lone message."""

    sent: list[Entry]
    received: list[Entry] = []
    is_lone_message: bool = False
    session: str = ""
    time: float = 0
    response_id: str = ""
    previous_response_id: str = ""
    id: int | str | None = None
    team: str = ""
    trial: int = 0
    score: float | None = None
    metadata: dict[str, Any] = {}
    place: str = ""
    """Its file and line."""


def last_of_assistant(entries: list[Entry]) -> int:
    """-1 if there is none."""
    return next((at for at in reversed(range(len(entries))) if entries[at].role == "assistant"), -1)


def added_to(known: list[Entry], history: list[Entry]) -> list[Entry] | None:
    """What a request's history adds to the conversation so far. None if it does not continue it."""
    known, history = ([entry for entry in each if entry.role != "system"] for each in (known, history))
    size = len(known)
    if 0 < size <= len(history) and all(known[at].signature == history[at].signature for at in (0, size - 1)):
        return history[size:]
    # Applications shorten a history, or keep only its texts.
    if (last := last_of_assistant(known)) >= 0:
        wanted = known[last].signature
        for at in reversed(range(len(history))):
            if history[at].role == "assistant" and history[at].signature == wanted:
                since = [entry.signature for entry in known[last + 1 :]]
                return [entry for entry in history[at + 1 :] if entry.signature not in since]
    return None
