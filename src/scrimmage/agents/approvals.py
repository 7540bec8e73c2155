"""Calls that wait for a person's word."""

import json
import secrets
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from scrimmage.agents import ledger
from scrimmage.agents.journal import LANE, Step, in_lane
from scrimmage.agents.ledger import Done
from scrimmage.core.conversation import Seat
from scrimmage.core.errors import InputError
from scrimmage.core.events import Event, Note, RunEnded
from scrimmage.core.messages import ToolCall, encodable
from scrimmage.core.tools import Tool

REQUEST = "approval_request"
DECISION = "approval"
REFUSED = "Error: this call needs approval, which was refused, so it did not run."


@dataclass(frozen=True)
class Approval:
    """A call that has not run, and waits for a decision."""

    id: str
    agent: str
    tool: str
    arguments: dict[str, Any]


def waiting(events: Sequence[Event]) -> list[Note]:
    """The requests that a paused log waits on."""
    if not (events and isinstance(events[-1], RunEnded) and events[-1].status == "paused"):
        return []
    note = events[-2]
    return undecided(events[note.data["start"] :]) if isinstance(note, Note) else []


def undecided(events: Iterable[Event]) -> list[Note]:
    requests: dict[str, Note] = {}
    for event in events:
        if isinstance(event, Note) and event.kind == REQUEST:
            requests[event.data["id"]] = event
        elif isinstance(event, Note) and event.kind == DECISION:
            requests.pop(event.data["id"], None)
    return list(requests.values())


def pending(events: Sequence[Event]) -> list[Approval]:
    return [Approval(r.data["id"], r.agent, r.data["tool"], json.loads(r.data["arguments"])) for r in waiting(events)]


async def when_approved(seat: Seat, tool: Tool, call: ToolCall, work: Callable[[], Awaitable[Done]]) -> Done:
    """Pause the first time round. Once resumed, do the work or refuse it."""
    lane = LANE.get()
    if lane is None:
        return await _unattended(seat, tool, work)
    # The journal holds the arguments, so a decision can reach no other call than the one that was shown.
    what = f"a request to approve {call.name}({call.arguments})"
    step = lane.recall(seat.address, what)
    key = step.value["id"] if step else secrets.token_hex(12)
    data = {"id": key, "call_id": call.id, "tool": tool.name, "arguments": call.arguments}
    seat.log.append(Note(sender=seat.address, kind=REQUEST, data=data))
    if step is None or lane.replay is None:
        lane.add(Step(seat.address, what, {"id": key}))
        lane.pause()
    if "entry" in step.value:  # It was settled before a later pause.
        entry = msgspec.convert(step.value["entry"], ledger.Entry)
        seat.log.append(decision(seat.address, data, entry.approved))
    else:
        await lane.replay.caught_up()
        refusal = lane.replay.refusals[key]
        entry = await in_lane(None, decide, seat, seat.address, data, work if refusal is None else refusal)
    lane.add(Step(step.who, step.what, {"id": key, "entry": entry}))
    return entry.done


async def decide(
    seat: Seat, sender: str, request: dict[str, Any], work: Callable[[], Awaitable[Done]] | str
) -> ledger.Entry:
    """Settle a request: do the work, or refuse for the reason given in its place."""
    logged = False

    async def carry_out() -> Done:
        nonlocal logged
        logged = bool(seat.log.append(decision(sender, request, callable(work))))
        return await work() if callable(work) else Done(encodable(f"{REFUSED} {work}".strip()), failed=True)

    entry = await ledger.settle(request["id"], callable(work), carry_out)
    if not logged:
        seat.log.append(decision(sender, request, entry.approved))
    return entry


def decision(sender: str, request: dict[str, Any], approved: bool) -> Note:
    return Note(sender=sender, kind=DECISION, data={"id": request["id"], "tool": request["tool"], "approved": approved})


async def _unattended(seat: Seat, tool: Tool, work: Callable[[], Awaitable[Done]]) -> Done:
    if seat.conversation.attended:
        return Done("Error: this call needs approval, and the run cannot pause here, so it did not run.", failed=True)
    if tool.unattended is None:
        raise InputError(
            f"The tool {tool.name!r} needs approval, and in a comparison or a hub of its own nobody can be asked. "
            'Say what should happen there: @tool(approval=True, unattended="run") or unattended="refuse".'
        )
    seat.log.append(decision(seat.address, {"id": "", "tool": tool.name}, tool.unattended == "run"))
    return await work() if tool.unattended == "run" else Done(REFUSED, failed=True)
