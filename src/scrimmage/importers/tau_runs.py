"""tau-bench's and tau2-bench's runs as records."""

from collections.abc import Iterable, Iterator
from itertools import dropwhile
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from scrimmage.core.events import Note
from scrimmage.core.messages import encodable
from scrimmage.harness.expectation import expectation
from scrimmage.harness.record import Record
from scrimmage.harness.stop_condition import HAND_TO_HUMAN
from scrimmage.harness.users import STOP
from scrimmage.importers import tau2_results, tau_results
from scrimmage.importers.chats.entries import LogEntry, LoggedCall
from scrimmage.importers.chats.events import events_of
from scrimmage.importers.chats.messages import ROLES
from scrimmage.importers.chats.parts import as_json
from scrimmage.importers.records import record_of
from scrimmage.importers.unread import Unread


class _RecordedAction(msgspec.Struct):
    name: str
    kwargs: dict[str, Any] = {}


class _RecordedTask(msgspec.Struct):
    instruction: str = ""
    actions: list[_RecordedAction] | None = None
    outputs: list[str] = []


def is_run(value: Any) -> bool:
    return isinstance(value, dict) and "traj" in value and "task_id" in value and not tau2_results.is_run(value)


def read_tau(path: Path, data: list[Any], unread: Unread) -> list[Record]:
    records = []
    for run, raw in zip(tau_results.read_runs(path), data, strict=True):
        events = events_of([_entry(message) for message in run.messages], unread)
        events.append(_expectation(run, raw))
        record = record_of(events, encodable(path.stem), run.task_id, run.reward, run.trial)
        ending = run.messages[-2:]
        if not any(STOP in m.content or any(call.name == HAND_TO_HUMAN for call in m.calls) for m in ending):
            # tau-bench cut it off, or it crashed and left no messages.
            record = replace(record, summary=replace(record.summary, status="limit" if ending else "agent_error"))
        records.append(record)
    return records


def _expectation(run: tau_results.TauRun, raw: Any) -> Note:
    """From the task that the run carries. One that was cut off or crashed may have none."""
    try:
        task = msgspec.convert(raw["info"]["task"], _RecordedTask)
    except (KeyError, TypeError, msgspec.ValidationError):
        return expectation("", run.gold_tools, "")
    calls = [(action.name, action.kwargs) for action in task.actions or () if action.name != tau_results.RESPOND]
    return expectation("", calls, task.instruction, says=task.outputs, is_solution=task.actions is not None)


def read_tau2(path: Path, data: object, unread: Unread) -> Iterator[Record]:
    for run in tau2_results.runs_in(data):
        events = events_of(list(_as_the_agent_saw(run.messages)), unread)
        crashed = run.ending == tau2_results.CRASHED
        record = record_of(events, encodable(path.stem), run.task_id, None if crashed else run.reward, run.trial)
        status = "provider_error" if crashed else "limit" if run.ending in ("max_steps", "too_many_errors") else "ok"
        yield replace(record, summary=replace(record.summary, status=status))


def _as_the_agent_saw(messages: Iterable[tau_results.TauMessage]) -> Iterator[LogEntry]:
    """Without the fixed greeting, the user's own calls, and their results."""
    is_users_call = False
    for message in dropwhile(lambda message: message.role != "user", messages):
        if message.role != "tool":
            is_users_call = message.role == "user" and bool(message.calls)
        if not is_users_call:
            calls = [LoggedCall(call.name, as_json(call.arguments or {})) for call in message.calls]
            yield LogEntry(ROLES.get(message.role, "assistant"), message.content, calls=calls)


def _entry(message: tau_results.TauMessage) -> LogEntry:
    text = encodable(message.content)
    if message.role != "assistant":
        return LogEntry(ROLES.get(message.role, "assistant"), text)
    if message.calls and message.calls[0].name == tau_results.RESPOND:
        return LogEntry("assistant", encodable(str((message.calls[0].arguments or {}).get("content", ""))))
    # tau-bench runs only the first call of a message.
    calls = [LoggedCall(encodable(call.name), encodable(as_json(call.arguments or {}))) for call in message.calls[:1]]
    return LogEntry("assistant", text, calls=calls)
