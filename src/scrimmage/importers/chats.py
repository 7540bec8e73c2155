"""OpenAI-style message lists, and the tau-bench result files that hold them."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from scrimmage.core.addresses import SYSTEM, USER, address_of
from scrimmage.core.events import Event, Handoff, Message, ToolResult
from scrimmage.core.messages import ToolCall, encodable
from scrimmage.harness.expectation import expectation
from scrimmage.harness.record import Record
from scrimmage.harness.stop_condition import HAND_TO_HUMAN
from scrimmage.harness.users import STOP
from scrimmage.importers import tau_results
from scrimmage.importers.records import ChatFunction, content_text, record_of

TEAM = "team"
_HANDOFF = re.compile(r"(?:transfer|handoff|delegate)_(back_)?to_(.+)")
_FAILED = re.compile(r"\s*(?:error\b|traceback\b|\{\s*\"error\"\s*:\s*[\"{t])", re.I)
_Whole = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class _ChatCall(msgspec.Struct):
    function: ChatFunction
    id: str | None = None


class _Entry(msgspec.Struct):
    role: str
    content: Any = None
    name: str | None = None
    tool_calls: list[_ChatCall] | None = None
    function_call: ChatFunction | None = None
    tool_call_id: str | None = None


class _Chat(msgspec.Struct):
    messages: list[_Entry]
    id: _Whole | str | None = None
    task: _Whole | str | None = None
    team: str | None = None
    trial: _Whole = 0
    score: float | bool | None = None


def read_chats(path: Path, data: Any, team: str) -> list[Record]:
    """A list of messages or an object with `messages`, or a list of either."""
    items = data if isinstance(data, list) and not _is_messages(data) else [data]
    items = [{"messages": item} if _is_messages(item) else item for item in items]
    if not any(isinstance(item, dict) and "messages" in item for item in items):
        return []
    records = []
    for number, chat in enumerate(msgspec.convert(items, list[_Chat]), 1):
        name = encodable(path.stem) + (f":{number}" if len(items) > 1 else "")
        task = next(label for label in (chat.task, chat.id, name) if label is not None)
        score = None if chat.score is None else float(chat.score)
        records.append(record_of(_events(chat.messages), chat.team or team, task, score, chat.trial))
    return records


def _is_messages(data: Any) -> bool:
    return isinstance(data, list) and any(isinstance(item, dict) and "role" in item for item in data)


def read_tau(path: Path, data: list[Any]) -> list[Record]:
    records = []
    for run, raw in zip(tau_results.read_runs(path), data, strict=True):
        events = _events([_from_tau(message) for message in run.messages])
        match raw:
            case {"info": {"task": {"instruction": str(instruction)}}}:
                events.append(expectation("", run.gold_tools, instruction))
            case _:
                events.append(expectation("", run.gold_tools, ""))
        record = record_of(events, encodable(path.stem), run.task_id, run.reward, run.trial)
        ending = run.messages[-2:]
        if not any(STOP in m.content or any(call.name == HAND_TO_HUMAN for call in m.calls) for m in ending):
            # tau-bench cut it off, or it crashed and left no messages.
            record = replace(record, summary=replace(record.summary, status="limit" if ending else "agent_error"))
        records.append(record)
    return records


def _from_tau(message: tau_results.TauMessage) -> _Entry:
    if message.calls and message.calls[0].name == tau_results.RESPOND:
        return _Entry(message.role, encodable(str((message.calls[0].arguments or {}).get("content", ""))))
    # tau-bench runs only the first call of a message.
    calls = [_ChatCall(ChatFunction(encodable(call.name), call.arguments)) for call in message.calls[:1]]
    return _Entry(message.role, encodable(message.content), tool_calls=calls)


def _events(entries: list[_Entry]) -> list[Event]:
    events: list[Event] = []
    active = "assistant"
    owed: list[tuple[str | None, str, ToolCall]] = []
    for entry in entries:
        text = content_text(entry.content)
        if entry.role in ("user", "human", "system", "developer"):
            events.append(
                Message(sender=USER if entry.role in ("user", "human") else SYSTEM, audience=(TEAM,), text=text)
            )
        elif entry.role not in ("tool", "function"):
            active = entry.name or (active if entry.role in ("assistant", "ai") else entry.role)
            sender = address_of(active, TEAM)
            made = entry.tool_calls or ([_ChatCall(entry.function_call)] if entry.function_call else [])
            calls = tuple(_call(f"call_{len(events)}_{place}", call.function) for place, call in enumerate(made))
            owed = [(theirs.id, sender, ours) for theirs, ours in zip(made, calls, strict=True)] or owed
            events.append(Message(sender=sender, audience=(sender,) if calls else (TEAM, USER), text=text, calls=calls))
        elif owed:
            _, sender, call = owed.pop(next((at for at, due in enumerate(owed) if due[0] == entry.tool_call_id), 0))
            events += _result(sender, call, text)
            if handoff := _handoff(call):
                active = handoff[2]
    return _with_asides(events)


def _result(sender: str, call: ToolCall, text: str) -> list[Event]:
    handoff, failed = _handoff(call), bool(_FAILED.match(text))
    result = ToolResult(
        sender=sender,
        audience=(sender,),
        call_id=call.id,
        tool=call.name,
        text=text,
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


def _call(call_id: str, function: ChatFunction) -> ToolCall:
    arguments = function.arguments
    return ToolCall(call_id, function.name, arguments if isinstance(arguments, str) else json.dumps(arguments or {}))
