"""The checks that every architecture must pass, for ours and for yours."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from msgspec.structs import replace

from scrimmage.agents.chat.chat import RunError
from scrimmage.agents.member import Member
from scrimmage.agents.memory.context_window import rebuild
from scrimmage.core.events import Event, Message, ModelCall, RunEnded, TextDelta, ToolResult
from scrimmage.core.limits import Limits
from scrimmage.core.log import replies_to_user, team_usage
from scrimmage.core.messages import ChatMessage
from scrimmage.core.usage import total
from scrimmage.teams.fanout import fanout
from scrimmage.teams.supervisor import supervisor
from scrimmage.teams.swarm import swarm
from scrimmage.teams.testing.fairness import TASKS, check_task
from scrimmage.teams.testing.stand_in import StandIn, stand_in_agents
from scrimmage.util.event_loop import run_to_end

Builder = Callable[..., Member]

QUESTIONS = ("Is my record in order?", "Are you sure?")
SECONDS_FOR_A_CHECK = 30


def check_architecture(build: Builder) -> None:
    """Raise `AssertionError`, naming each check that `build(agents, model=...)` fails. No real model is called."""
    if faults := run_to_end(_faults(build)):
        raise AssertionError("\n".join(faults))


async def _faults(build: Builder) -> list[str]:
    faults = []
    for name, check in CHECKS.items():
        try:
            await asyncio.wait_for(check(build), SECONDS_FOR_A_CHECK)
        except Exception as error:
            faults.append(f"{name}: {error if isinstance(error, AssertionError) else repr(error)}")
    return faults


async def _requests(build: Builder) -> None:
    model = StandIn()
    await _converse_validly(build(stand_in_agents(), model=model), model)


async def _usage(build: Builder) -> None:
    model = StandIn()
    result = await build(stand_in_agents(), model=model).run(QUESTIONS[0])
    served = total(reply.usage for _, reply in model.served)
    _require(served.model_calls > 0, "the model that it was given was never called")
    _require(result.usage == served, f"it reports {result.usage}, but the model served {served}")
    _require(total(result.usage_by_agent.values()) == served, "the agents' shares do not add up to the total")


async def _limits(build: Builder) -> None:
    for allowed in range(await _calls_needed(build)):
        model = StandIn()
        try:
            result = await build(stand_in_agents(), model=model).run(QUESTIONS[0], limits=Limits(model_calls=allowed))
        except RunError as error:
            result = error.result
        _require(model.started <= allowed, f"it made {model.started} calls under a limit of {allowed}")
        _require(result.status == "limit", f"it ended as {result.status!r} although it ran into the limit")
        _require(result.usage.model_calls == model.started, "calls made before the limit are missing from the log")
        _require_calls_answered(result.events)


async def _cancellation(build: Builder) -> None:
    for number in range(1, await _calls_needed(build) + 1):
        model, running = StandIn(hang_at=number), asyncio.all_tasks()
        async with build(stand_in_agents(), model=model).chat() as chat:
            task = asyncio.create_task(chat.send(QUESTIONS[0]))
            await model.hanging.wait()
            task.cancel()
            await asyncio.wait([task])
            _require(task.cancelled(), "it swallowed the cancellation")
            _require(asyncio.all_tasks() <= running, "it left work running")
            last = chat.events[-1]
            _require(isinstance(last, RunEnded) and last.status == "cancelled", "the cancellation is not logged last")
            await chat.send(QUESTIONS[1])
        _require_valid(chat.events, model)


async def _nesting(build: Builder) -> None:
    for outer in (supervisor, swarm, fanout):
        model, (first, *rest) = StandIn(), stand_in_agents()
        await _converse_validly(outer([build(rest, model=model), first], model=model), model)
    model, (first, *rest) = StandIn(), stand_in_agents()
    await _converse_validly(build([swarm([first], name="inner"), *rest], model=model), model)


async def _streaming(build: Builder) -> None:
    async with build(stand_in_agents(), model=StandIn()).chat() as chat:
        streamed = [event async for event in chat.stream(QUESTIONS[0])]
    whole = [event for event in streamed if not isinstance(event, TextDelta)]
    _require(whole == chat.events, "the stream differs from the log")
    _require(len(whole) < len(streamed), "no text was streamed")
    plain = await build(stand_in_agents(), model=StandIn()).run(QUESTIONS[0])
    _require(_timeless(whole) == _timeless(plain.events), "a streamed run differs from a plain one")


async def _determinism(build: Builder) -> None:
    logs = [_timeless(await _converse(build(stand_in_agents(), model=StandIn(seed)))) for seed in range(6)]
    _require(all(log == logs[0] for log in logs), "the same replies gave different logs")


CHECKS: dict[str, Callable[[Builder], Awaitable[None]]] = {
    "requests": _requests,
    "usage": _usage,
    "limits": _limits,
    "cancellation": _cancellation,
    "nesting": _nesting,
    "streaming": _streaming,
    "determinism": _determinism,
    **{kind: partial(check_task, kind) for kind in TASKS},
}


async def _calls_needed(build: Builder) -> int:
    model = StandIn()
    await build(stand_in_agents(), model=model).run(QUESTIONS[0])
    return model.started


async def _converse(team: Member) -> list[Event]:
    async with team.chat() as chat:
        for question in QUESTIONS:
            replies = replies_to_user((await chat.send(question)).events)
            _require(len(replies) == 1 and bool(replies[0].strip()), f"the user got {replies!r}, and not one answer")
    return chat.events


async def _converse_validly(team: Member, model: StandIn) -> None:
    _require_valid(await _converse(team), model)


def _require_valid(events: Sequence[Event], model: StandIn) -> None:
    _require_calls_answered(events)
    sent = [request.messages for request, _ in model.served]
    _require(all(map(_is_acceptable, sent)), "a history was sent that strict providers refuse")
    _require(team_usage(events).model_calls == len(sent), "a model call is missing from the log")
    for call in (event for event in events if isinstance(event, ModelCall)):
        history = rebuild(events, call)
        _require(history in sent, f"a request of {call.sender} is not what the log lets it see")
        sent.remove(history)


def _require_calls_answered(events: Sequence[Event]) -> None:
    calls = sorted(call.id for event in events if isinstance(event, Message) for call in event.calls)
    results = sorted(event.call_id for event in events if isinstance(event, ToolResult))
    _require(calls == results and len(set(calls)) == len(calls), "a tool call does not have exactly one result")


def _is_acceptable(history: Sequence[ChatMessage]) -> bool:
    """It starts with the user, roles alternate, nothing is blank, and each call is followed by its result."""
    owed: list[str] = []
    previous = ""
    for message in history:
        if message.role == "tool":
            if not owed or owed.pop(0) != message.call_id:
                return False
        elif owed or message.role == previous or not (message.text.strip() or message.calls or message.images):
            return False
        else:
            owed = [call.id for call in message.calls]
        previous = message.role
    return bool(history) and history[0].role == "user" and previous != "assistant" and not owed


def _timeless(events: Sequence[Event]) -> list[Event]:
    return [replace(event, seconds=0) if isinstance(event, ModelCall) else event for event in events]


def _require(condition: bool, fault: str) -> None:
    if not condition:  # Not `assert`, which Python's -O would switch off.
        raise AssertionError(fault)
