"""The replies that models gave in a stored episode."""

import dataclasses
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from scrimmage.core.addresses import JUDGE
from scrimmage.core.errors import AgentError
from scrimmage.core.events import Event, Message, ModelCall, Note, ToolResult
from scrimmage.core.messages import ToolCall
from scrimmage.core.model import Reply
from scrimmage.core.notes import FAILURE
from scrimmage.core.prompt import digest
from scrimmage.core.usage import UNREPORTED
from scrimmage.experiment.replay import legacy

Calls = Sequence[tuple[str, Mapping[str, Any]]]

REFUSALS = ("malformed_call", "context_overflow", "too_many_tools")
"""Failures of a request that was never answered, and so logged no call."""


@dataclass(frozen=True)
class RecordedReply:
    """One request's answer."""

    call: int
    step: int
    """The positions in the log of the call, and of the event that holds its reply."""
    speaker: str
    prompt: str
    reply: Reply | AgentError

    def replaced(self, text: str, calls: Calls) -> "RecordedReply":
        """The same request, with another answer."""
        made = tuple(ToolCall("", name, json.dumps(dict(arguments))) for name, arguments in calls)
        usage = self.reply.usage if isinstance(self.reply, Reply) else UNREPORTED
        return dataclasses.replace(self, reply=Reply(text=text, calls=made, usage=usage, replayed=True))


def replies_in(events: Sequence[Event]) -> list[RecordedReply]:
    replies = []
    for index, event in enumerate(events):
        speaker = speaker_of(event.sender, events)
        if isinstance(event, ModelCall) and event.sender != JUDGE and event.finish != "discarded":
            call = event if event.reply else legacy.with_reply(index, events)
            reply = replace(call.reply or Reply(), usage=call.usage, finish=call.finish, replayed=True)
            replies.append(RecordedReply(index, _step(index, call, events), speaker, event.prompt, reply))
        elif FAILURE.matches(event) and event.data["reason"] in REFUSALS:
            replies.append(
                RecordedReply(index, index, speaker, "", AgentError(event.data["reason"], event.data["detail"]))
            )
    return replies


def speaker_of(address: str, events: Sequence[Event]) -> str:
    """A thread is numbered by its place in the log, which timing can move. Its task stays the same."""

    def task(number: re.Match[str]) -> str:
        opening = events[int(number[0]) : int(number[0]) + 1]
        return digest(getattr(opening[0], "text", "") if opening else "")

    return re.sub(r"(?<=#)\d+", task, address)


def things_said(events: Sequence[Event], stop: int | None = None) -> Iterator[tuple[int, tuple[str, str]]]:
    """By position, who said what, for comparing a replay with its original."""
    for index, event in enumerate(events[:stop]):
        if isinstance(event, Message | ToolResult) and event.sender != JUDGE:
            yield index, (speaker_of(event.sender, events), event.text)


def _step(position: int, call: ModelCall, events: Sequence[Event]) -> int:
    """The message that shows the reply, or the note if it was said to nobody. Failing that, the call itself."""
    for index in range(position + 1, len(events)):
        event = events[index]
        if event.sender != call.sender:
            continue
        if isinstance(event, ModelCall):
            break
        if isinstance(event, Note) and call.purpose in ("decision", "memory"):
            return index
        if isinstance(event, Message) and not (event.is_task or event.forwarded_from):
            return index
    return position
