"""One run of a conversation: the team's turn, and how its ending is logged."""

import asyncio
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from scrimmage.agents import workspace as code_workspace
from scrimmage.agents.actions import INTERRUPTED, NOT_RUN
from scrimmage.agents.approvals import approval as approvals
from scrimmage.agents.approvals.journal import Journal, Paused, with_journal
from scrimmage.agents.approvals.ledger import CompletedCall
from scrimmage.agents.approvals.resumed_log import Pause, ResumedLog
from scrimmage.agents.turn import Answer, TurnTaker
from scrimmage.core import notes
from scrimmage.core.addresses import name_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import LimitReached, RunStopped, Status
from scrimmage.core.events import Event, Handoff, Message, ModelCall, RunEnded, ToolResult
from scrimmage.core.limits import Budget

MOVED_ON = "The user sent another message instead."


class Ending(NamedTuple):
    status: Status
    events: list[Event]
    reason: str = ""
    output: Any = None
    workspace: tuple[dict[str, Any], dict[str, bytes]] | None = None
    """Its variables and its files."""
    error: RunStopped | None = None
    detail: str = ""


async def run(
    member: TurnTaker, turn: TurnContext, journal: Journal | None, budgets: list[Budget], start: int
) -> Ending:
    """`start` is where the events of the result begin."""
    log, conversation, turn_start = turn.log, turn.conversation, len(turn.log.events)

    def end(status: Status, reason: str = "", detail: str = "") -> list[Event]:
        if isinstance(log, ResumedLog):
            log.keep_the_rest()
        if status == "paused" and journal:
            data = msgspec.to_builtins(Pause(turn_start, journal.steps()), enc_hook=str)
            log.append(notes.PAUSE.note(turn.address, data))
        elif journal and journal.is_paused:  # One part was waiting for approval when another ended the run.
            for request in approvals.undecided(log.events[turn_start:]):
                log.append(approvals.decision(request.sender, request.data, approved=False))
            answer_the_rest(turn, turn_start, {})
        log.append(RunEnded(sender=turn.address, status=status, reason=reason, detail=detail))
        return log.fresh if isinstance(log, ResumedLog) else log.events[start:]

    try:
        async with conversation.meter.running(budgets):
            answer = await with_journal(journal, member.take_turn, turn)
        assert isinstance(answer, Answer), "the outermost turn offers no handoffs"
        kept = await code_workspace.collect(conversation, turn.address, answer.message.sender)
    except Paused:
        return Ending("paused", end("paused"))
    except RunStopped as error:
        reason, detail = _explain(error, log.events[start:])
        events = end(error.status, reason, detail)
        kept = await code_workspace.collect(conversation, turn.address, "")
        return Ending(error.status, events, reason, None, kept, error, detail)
    except asyncio.CancelledError:
        end("cancelled")
        raise
    reason = "max_steps" if answer.forced else ""
    return Ending("ok", end("ok", reason), reason, answer.output, kept)


async def give_up_pause(turn: TurnContext) -> None:
    """Refuse the calls that wait, and answer all that the paused run left open."""
    requests, start = approvals.waiting(turn.log.events), Pause.of(turn.log).start
    entries = {r.data["call_id"]: await approvals.decide(turn, r.sender, r.data, MOVED_ON) for r in requests}
    answer_the_rest(turn, start, {call_id: entry.done for call_id, entry in entries.items()})


def answer_the_rest(turn: TurnContext, start: int, known: Mapping[str, CompletedCall]) -> None:
    events = turn.log.events[start:]
    answered = {event.call_id for event in events if isinstance(event, ToolResult)}
    held = {request["call_id"]: request["tool"] for request in notes.APPROVAL_REQUEST.read(events)}
    for message in (event for event in events if isinstance(event, Message)):
        for call in (call for call in message.calls if call.id not in answered):
            done = known.get(call.id) or CompletedCall(NOT_RUN if call.id in held else INTERRUPTED, failed=True)
            turn.log.append(
                ToolResult(
                    sender=message.sender,
                    audience=message.audience,
                    call_id=call.id,
                    tool=held.get(call.id, call.name),
                    text=done.text,
                    failed=done.failed,
                    routing=call.id not in held,
                )
            )


def _explain(error: RunStopped, events: list[Event]) -> tuple[str, str]:
    """The error's reason and message, unless a limit only put an end to agents going round in a circle."""
    if isinstance(error, LimitReached):
        hops: list[tuple[str, str]] = []
        calls = [0]  # Before the first hop, and after each.
        for event in events:
            if isinstance(event, Handoff):
                hops.append((event.sender, event.to))
                calls.append(0)
            calls[-1] += isinstance(event, ModelCall)
        for length in range(1, len(hops) // 2 + 1):
            # An agent that has since kept the conversation for longer than a lap has left the circle.
            if hops[-length:] == hops[-2 * length : -length] and calls[-1] <= sum(calls[-length - 1 : -1]):
                path = [name_of(address) for hop in hops[-length:] for address in hop]
                names = [name for index, name in enumerate(path) if not index or name != path[index - 1]]
                cycle = names if names[0] == names[-1] else [*names, names[0]]
                return "handoff_loop", f"{error} The agents were handing off in a loop: {' -> '.join(cycle)}."
    return error.reason, str(error)
