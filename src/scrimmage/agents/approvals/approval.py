"""Tool calls that need a person's approval."""

import json
import secrets
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from scrimmage.agents.approvals import ledger
from scrimmage.agents.approvals.journal import JOURNAL, JournalStep, with_journal
from scrimmage.agents.approvals.ledger import CompletedCall
from scrimmage.core import notes
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Event, Note, RunEnded
from scrimmage.core.messages import ToolCall, encodable
from scrimmage.core.tools.tool import Tool
from scrimmage.util.errors import InputError

REFUSED = "Error: this call needs approval, which was refused, so it did not run."


@dataclass(frozen=True)
class Approval:
    """A call that has not run, and waits for a decision."""

    id: str
    agent: str
    tool: str
    arguments: dict[str, Any]


def waiting(events: Sequence[Event]) -> list[Note[notes.ApprovalRequest]]:
    """The requests that a paused log waits on."""
    if not (events and isinstance(events[-1], RunEnded) and events[-1].status == "paused"):
        return []
    note = events[-2]
    return undecided(events[note.data["start"] :]) if notes.PAUSE.matches(note) else []


def undecided(events: Iterable[Event]) -> list[Note[notes.ApprovalRequest]]:
    requests: dict[str, Note[notes.ApprovalRequest]] = {}
    for event in events:
        if notes.APPROVAL_REQUEST.matches(event):
            requests[event.data["id"]] = event
        elif notes.APPROVAL.matches(event):
            requests.pop(event.data["id"], None)
    return list(requests.values())


def pending(events: Sequence[Event]) -> list[Approval]:
    return [Approval(r.data["id"], r.agent, r.data["tool"], json.loads(r.data["arguments"])) for r in waiting(events)]


async def when_approved(
    turn: TurnContext, tool: Tool, call: ToolCall, work: Callable[[], Awaitable[CompletedCall]]
) -> CompletedCall:
    """Pause the first time round. Once resumed, do the work or refuse it."""
    journal = JOURNAL.get()
    if journal is None:
        return await _unattended(turn, tool, work)
    # The journal holds the arguments, so a decision can reach no other call than the one that was shown.
    what = f"a request to approve {call.name}({call.arguments})"
    step = journal.recall(turn.address, what)
    key = step.value["id"] if step else secrets.token_hex(12)
    data = notes.ApprovalRequest(id=key, call_id=call.id, tool=tool.name, arguments=call.arguments)
    turn.log.append(notes.APPROVAL_REQUEST.note(turn.address, data))
    if step is None or journal.replay is None:
        journal.add(JournalStep(turn.address, what, {"id": key}))
        journal.pause()
    if "entry" in step.value:  # It was settled before a later pause.
        entry = msgspec.convert(step.value["entry"], ledger.Entry)
        turn.log.append(decision(turn.address, data, entry.approved))
    else:
        await journal.replay.caught_up()
        refusal = journal.replay.refusals[key]
        entry = await with_journal(None, decide, turn, turn.address, data, work if refusal is None else refusal)
    journal.add(JournalStep(step.who, step.what, {"id": key, "entry": entry}))
    return entry.done


async def decide(
    turn: TurnContext, sender: str, request: notes.ApprovalRequest, work: Callable[[], Awaitable[CompletedCall]] | str
) -> ledger.Entry:
    """Settle a request: do the work, or refuse for the reason given in its place."""
    logged = False

    async def carry_out() -> CompletedCall:
        nonlocal logged
        logged = bool(turn.log.append(decision(sender, request, callable(work))))
        return await work() if callable(work) else CompletedCall(encodable(f"{REFUSED} {work}".strip()), failed=True)

    entry = await ledger.settle(request["id"], callable(work), carry_out)
    if not logged:
        turn.log.append(decision(sender, request, entry.approved))
    return entry


def decision(sender: str, request: notes.ApprovalRequest, approved: bool) -> Note:
    return notes.APPROVAL.note(sender, {"id": request["id"], "tool": request["tool"], "approved": approved})


async def _unattended(turn: TurnContext, tool: Tool, work: Callable[[], Awaitable[CompletedCall]]) -> CompletedCall:
    if turn.conversation.attended:
        return CompletedCall(
            "Error: this call needs approval, and the run cannot pause here, so it did not run.", failed=True
        )
    if tool.unattended is None:
        raise InputError(
            f"The tool {tool.name!r} needs approval, and in a comparison or a hub of its own nobody can be asked. "
            'Say what should happen there: @tool(approval=True, unattended="run") or unattended="refuse".'
        )
    turn.log.append(
        notes.APPROVAL.note(turn.address, {"id": "", "tool": tool.name, "approved": tool.unattended == "run"})
    )
    return await work() if tool.unattended == "run" else CompletedCall(REFUSED, failed=True)


Approved = bool | Iterable[Approval | str]


def refusals(approvals: Iterable[Approval], approve: Approved, reason: str) -> dict[str, str | None]:
    """By the id of each call that waits, the reason if it is refused, or None."""
    waiting = [approval.id for approval in approvals]
    if not waiting:
        raise InputError("This chat is not paused, so there is nothing to resume. Send it a message.")
    if isinstance(approve, str | Mapping) or not isinstance(approve, bool | Iterable):
        raise InputError(f"resume takes True, False or a list of the approvals to grant, not {approve!r:.80}.")
    chosen = waiting * approve if isinstance(approve, bool) else [getattr(item, "id", item) for item in approve]
    for key in (key for key in chosen if key not in waiting):
        raise InputError.unknown("approval", str(key), waiting)
    return {key: None if key in chosen else reason for key in waiting}
