"""A logged message and a logged request, in no provider's format."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from scrimmage.importers.json_stream import parsed


class LoggedCall(Struct, array_like=True):
    name: str
    arguments: str
    id: str = ""

    @property
    def signature(self) -> tuple[str, bytes]:
        """The same however the arguments were spaced and ordered."""
        return self.name, msgspec.json.encode(parsed(self.arguments), order="sorted")


class LogEntry(Struct, omit_defaults=True):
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
        return self.role, self.text.strip(), *[call.signature for call in self.calls]

    def repeats(self, other: "LogEntry") -> bool:
        return self == other or (self.role == other.role and self.signature == other.signature)


class LogExchange(Struct, omit_defaults=True):
    """A whole conversation, or a part of one: a request with its response, a trace, or a lone message."""

    sent: list[LogEntry]
    received: list[LogEntry] = []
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


def last_of_assistant(entries: list[LogEntry]) -> int:
    """-1 if there is none."""
    at = len(entries) - 1
    while at >= 0 and entries[at].role != "assistant":
        at -= 1
    return at


def added_to(known: list[LogEntry], history: list[LogEntry]) -> list[LogEntry] | None:
    """What a request's history adds to the conversation so far. None if it does not continue it."""
    known, history = ([entry for entry in each if entry.role != "system"] for each in (known, history))
    size = len(known)
    if 0 < size <= len(history) and known[0].repeats(history[0]) and known[-1].repeats(history[size - 1]):
        return history[size:]
    # Applications shorten a history, or keep only its texts.
    if (last := last_of_assistant(known)) >= 0:
        wanted = known[last].signature
        for at in reversed(range(len(history))):
            if history[at].role == "assistant" and history[at].signature == wanted:
                since = [entry.signature for entry in known[last + 1 :]]
                return [entry for entry in history[at + 1 :] if entry.signature not in since]
    return None
