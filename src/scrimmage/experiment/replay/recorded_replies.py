"""The replies that models gave in a stored episode, read back from what the log made of each."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from scrimmage.core.addresses import JUDGE, USER
from scrimmage.core.errors import AgentError
from scrimmage.core.events import Event, Message, ModelCall, Note, ToolResult
from scrimmage.core.model import Reply
from scrimmage.core.prompt import digest
from scrimmage.harness.users import STOP

PROPOSAL = "My proposal, not yet carried out: "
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


def takes_of(events: Sequence[Event]) -> list[RecordedReply]:
    takes = []
    for index, event in enumerate(events):
        speaker = speaker_of(event.sender, events)
        if isinstance(event, ModelCall) and event.sender != JUDGE and event.finish != "discarded":
            step, said = _reply_to(index, events)
            reply = replace(said, usage=event.usage, finish=event.finish, replayed=True)
            takes.append(RecordedReply(index, step, speaker, event.prompt, reply))
        elif isinstance(event, Note) and event.kind == "failure" and event.data["reason"] in REFUSALS:
            takes.append(
                RecordedReply(index, index, speaker, "", AgentError(event.data["reason"], event.data["detail"]))
            )
    return takes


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


def _reply_to(call: int, events: Sequence[Event]) -> tuple[int, Reply]:
    """An empty reply leaves nothing in the log."""
    sender = events[call].sender
    own = ((index, events[index]) for index in range(call + 1, len(events)) if events[index].sender == sender)
    for index, event in own:
        if isinstance(event, ModelCall):
            break
        if isinstance(event, Note) and (text := _noted(event)) is not None:
            return index, Reply(text=text)
        if isinstance(event, Message) and not (event.is_task or event.forwarded_from):
            if sender == USER:  # Under --last-turn, the closing word is logged apart, after the team's answer.
                after = next(own, (0, None))[1]
                return index, Reply(text=f"{event.text} {STOP}" if isinstance(after, Message) else event.text)
            if sender in event.audience:
                return index, Reply(text=event.text, calls=event.calls, private=event.private, origin=event.origin)
            if event.text.startswith(PROPOSAL):
                return index, Reply(text=event.text.removeprefix(PROPOSAL))
    return call, Reply()


def _noted(note: Note) -> str | None:
    """The reply that the note keeps, if it keeps one."""
    match note.kind, note.data:
        case "decision", data:
            return json.dumps(data, ensure_ascii=False)
        case ("unusable_decision", {"answer": text}) | ("summary", [_, text]) | (_, {"heard": _, "text": text}):
            return str(text)
    return None
