"""A logged conversation as events: who spoke to whom, and which result answers which call."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from scrimmage.core.addresses import SYSTEM, USER, address_of
from scrimmage.core.events import Event, Handoff, Message, ToolResult
from scrimmage.core.messages import Image, ToolCall
from scrimmage.harness.stop_condition import HAND_TO_HUMAN
from scrimmage.importers.chats.entries import LogEntry
from scrimmage.importers.unread import Unread

TEAM = "team"
_HANDOFF = re.compile(r"(?:transfer|handoff|delegate)_(back_)?to_(.+)")
_FAILED = re.compile(
    r"""\s*(?:error\b|traceback\b|an error occurred|(?-i:\w*(?:Error|Exception)[:(])|\{\s*["'](?:"""
    r"""error["']\s*:\s*["'{t](?!["'}])|(?:ok|success)["']\s*:\s*false|status["']\s*:\s*["']error))""",
    re.IGNORECASE,
)


class _Unanswered(NamedTuple):
    logged_id: str
    sender: str
    call: ToolCall


def events_of(entries: list[LogEntry], unread: Unread) -> list[Event]:
    events: list[Event] = []
    active, user = "assistant", _user_name(entries)
    waiting: list[_Unanswered] = []
    for entry in entries:
        if entry.role == "system" or (entry.role == "user" and entry.name.lower() in ("", user)):
            sender, images = USER if entry.role == "user" else SYSTEM, tuple(map(Image, entry.images))
            events.append(Message(sender=sender, audience=(TEAM,), text=entry.text, images=images))
        elif entry.role != "tool":
            active = entry.name or active
            sender = address_of(active, TEAM)
            calls = tuple(ToolCall(f"call_{len(events)}_{at}", c.name, c.arguments) for at, c in enumerate(entry.calls))
            waiting[:0] = [
                _Unanswered(theirs.id, sender, ours) for theirs, ours in zip(entry.calls, calls, strict=True)
            ]
            audience = (sender,) if calls else (TEAM, USER)
            events.append(Message(sender=sender, audience=audience, text=entry.text, calls=calls))
            active = "assistant" if entry.role == "user" else active
        elif answered := _answered(waiting, entry):
            waiting.remove(answered)
            events += _result(answered.sender, answered.call, entry)
            if handoff := _handoff(answered.call):
                active = handoff[2]
        else:
            unread.add("a tool's result that answers no call")
    return _with_asides(events)


def _user_name(entries: list[LogEntry]) -> str:
    """A group chat logs the other agents with the role `user` too. The user is the one who spoke first."""
    names = [entry.name.lower() for entry in entries if entry.role == "user"]
    plain = (name for name in names if name in ("user", "human", "customer"))
    return next(plain, names[0] if names else "")


def _answered(waiting: list[_Unanswered], result: LogEntry) -> _Unanswered | None:
    """`waiting` starts with the latest message's calls. Without ids, a result goes by its tool's name, or in order."""
    same_id = [each for each in waiting if result.call_id and each.logged_id == result.call_id]
    possible = same_id or [each for each in waiting if not (result.call_id and each.logged_id)]
    return next((each for each in possible if each.call.name == result.name), possible[0] if possible else None)


def _result(sender: str, call: ToolCall, entry: LogEntry) -> list[Event]:
    handoff, failed = _handoff(call), entry.failed or bool(_FAILED.match(entry.text))
    result = ToolResult(
        sender=sender,
        audience=(sender,),
        call_id=call.id,
        tool=call.name,
        text=entry.text,
        failed=failed,
        routing=bool(handoff),
    )
    is_onward = handoff and not handoff[1] and not failed
    return [result, Handoff(sender=sender, to=address_of(handoff[2], TEAM))] if handoff and is_onward else [result]


def _with_asides(events: list[Event]) -> list[Event]:
    """Words that another agent follows up before the user's next turn were for that agent, not for the user."""
    follower = None
    speaker = USER
    for index in reversed(range(len(events))):
        event = events[index]
        if isinstance(event, Message) and event.sender != SYSTEM:
            if event.sender != speaker:
                follower, speaker = None if speaker == USER else speaker, event.sender
            if follower and event.to_user:
                events[index] = replace(event, audience=(event.sender, follower))
    return events


def _handoff(call: ToolCall) -> re.Match[str] | None:
    return None if call.name == HAND_TO_HUMAN else _HANDOFF.fullmatch(call.name)
