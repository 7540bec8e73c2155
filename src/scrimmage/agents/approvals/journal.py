"""The journal of what a run cannot work out again: replies, tool results, people's answers.

A paused run is resumed by running it from its start with these given back, so architectures stay plain functions.
"""

import asyncio
import re
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar, Token
from typing import Any, NoReturn, TypeVar

import msgspec
from msgspec.structs import replace

from scrimmage.core.addresses import is_within, name_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import AgentError, ProviderError, RunStopped
from scrimmage.core.events import Event, Message, ModelCall, ToolResult
from scrimmage.core.log import Log

Value = TypeVar("Value")


class Paused(BaseException):
    """Unwinds a run that waits for approval. Like cancellation, it passes through `except Exception`."""


class Diverged(BaseException):
    """A resumed run did not do what it did before the pause."""


class JournalStep(msgspec.Struct, omit_defaults=True):
    who: str
    what: str
    value: Any = None
    events: list[Event] = []
    """What it logged, which is logged again when the value is given back."""
    branches: list[list["JournalStep"]] = msgspec.field(default_factory=list, name="lanes")  # As saved.
    failure: tuple[str, str, str] | None = None


class Replay:
    """Nothing new happens in any branch until all have caught up, so a resume that fails has changed nothing."""

    def __init__(
        self, steps: list[JournalStep], refusals: Mapping[str, str | None], when_caught_up: Callable[[], None]
    ):
        self.refusals = refusals
        """By the id of each call that waits: why it is refused, or None if it is approved."""
        self.left = _count(steps)
        self._when_caught_up = when_caught_up
        self._settled = asyncio.Event()
        self.problem = ""

    def took_one(self) -> None:
        self.left -= 1
        if not self.left:
            self._when_caught_up()
            self._settled.set()

    def diverge(self, problem: str) -> NoReturn:
        self.problem = self.problem or problem
        self._settled.set()
        raise Diverged(self.problem)

    async def caught_up(self) -> None:
        await self._settled.wait()
        if self.problem:
            raise Diverged(self.problem)


class Journal:
    """Steps that happen one after the other. Work that runs side by side has a journal each."""

    __slots__ = ("_earlier", "_parent", "_steps", "is_paused", "replay")

    def __init__(
        self, earlier: Sequence[JournalStep] = (), replay: Replay | None = None, parent: "Journal | None" = None
    ):
        self._earlier = list(reversed(earlier))
        self._parent = parent
        self._steps: list[tuple[JournalStep, Log | None, int, int] | tuple[JournalStep, list[Journal]]] = []
        self.replay = replay
        self.is_paused = False

    def recall(self, who: str, what: str) -> JournalStep | None:
        """The step as it went before the pause, or None if it is new."""
        if self.is_paused:
            raise Paused
        if not self.replay or not (self._earlier or self.replay.left):
            return None
        step = self._earlier.pop() if self._earlier else None
        if step is None or (unnumbered(step.who), step.what) != (unnumbered(who), what):
            before = f"{name_of(step.who)} had {step.what[:200]}" if step else "there was nothing"
            self.replay.diverge(f"{name_of(who)} came to {what[:200]} where {before}")
        self.replay.took_one()
        return step

    def add(self, step: JournalStep, log: Log | None = None, start: int = 0) -> None:
        """With a log, the step takes in what its author logged from `start` until now."""
        self._steps.append((step, log, start, len(log.events) if log else 0))

    def split(self, who: str, count: int) -> "list[Journal]":
        what = f"{count} things to do at once"
        step = self.recall(who, what)
        branches = [Journal(earlier, self.replay, self) for earlier in (step.branches if step else [[]] * count)]
        self._steps.append((JournalStep(who, what), branches))
        return branches

    def pause(self) -> NoReturn:
        self.is_paused = True
        if self._parent:
            self._parent.pause()
        raise Paused

    def finish(self) -> None:
        if self.replay and self._earlier:
            step, error = self._earlier[-1], sys.exception()
            cause = f" ({error})" if isinstance(error, Exception) else ""
            self.replay.diverge(f"{name_of(step.who)} never came to {step.what[:200]}{cause}")

    def steps(self) -> list[JournalStep]:
        """Put together only at a pause, so that other runs pay next to nothing."""
        steps = []
        for entry in self._steps:
            if len(entry) == 2:
                steps.append(replace(entry[0], branches=[journal.steps() for journal in entry[1]]))
            else:
                step, log, start, end = entry
                own = [e for e in log.events[start:end] if is_within(e.sender, step.who)] if log else step.events
                steps.append(replace(step, events=own))
        return steps


JOURNAL: ContextVar[Journal | None] = ContextVar("journal", default=None)
"""None where nothing can pause: without approvals, in a sweep, in a hub of its own, and inside a step."""


async def once(
    turn: TurnContext, what: str, work: Callable[[], Awaitable[Value]], kind: Any, *, alone: bool = True
) -> Value:
    """Do the work, unless that was done before a pause.

    Args:
        kind: The type of its value.
        alone: Nothing else logs in the agent's name meanwhile, so what is logged belongs to this step.
    """
    journal = JOURNAL.get()
    if journal is None:
        return await work()
    if step := journal.recall(turn.address, what):
        journal.add(step)
        log_again(step, turn)
        if step.failure:
            status, reason, message = step.failure
            raise (ProviderError if status == "provider_error" else AgentError)(reason, message)
        value: Value = msgspec.convert(step.value, kind)
        return value
    log = turn.log if alone else None
    start, token = len(turn.log.events), JOURNAL.set(None)
    try:
        value = await work()
    except Exception as error:  # A team may go on without one member, and pause later.
        status, reason = (error.status, error.reason) if isinstance(error, RunStopped) else ("agent_error", "crash")
        journal.add(JournalStep(turn.address, what, failure=(status, reason, str(error))), log, start)
        raise
    finally:
        _leave(token)
    journal.add(JournalStep(turn.address, what, value), log, start)
    return value


def split(turn: TurnContext, count: int) -> Sequence[Journal | None]:
    journal = JOURNAL.get()
    return journal.split(turn.address, count) if journal else [None] * count


async def with_journal(journal: Journal | None, work: Callable[..., Awaitable[Value]], *arguments: Any) -> Value:
    token = JOURNAL.set(journal)
    try:
        value = await work(*arguments)
        if journal and journal.is_paused:  # Someone's code swallowed it.
            raise Paused
        return value
    finally:
        if _leave(token) and journal and journal.replay and not isinstance(sys.exception(), asyncio.CancelledError):
            journal.finish()


def _leave(token: Token[Journal | None]) -> bool:
    try:
        JOURNAL.reset(token)
    except ValueError:  # An abandoned task is being collected, from within another.
        return False
    return True


def log_again(step: JournalStep, turn: TurnContext) -> None:
    """Threads are numbered by their place in the log, which may have shifted."""
    then, now, start = step.who.split("/"), turn.address.split("/"), len(turn.log.events)

    def moved(address: str) -> str:
        parts = address.split("/")
        return "/".join(now[i] if parts[: i + 1] == then[: i + 1] else part for i, part in enumerate(parts))

    for event in step.events:
        changes: dict[str, Any] = {"sender": moved(event.sender)}
        if isinstance(event, ModelCall) and event.sender == step.who:
            changes |= {"seen": start, "tools_since": turn.tools_since}
        elif isinstance(event, ModelCall):
            changes["seen"] = len(turn.log.events)
        elif isinstance(event, Message | ToolResult):
            changes["audience"] = tuple(map(moved, event.audience))
        turn.log.append(replace(event, **changes))


def unnumbered(address: str) -> str:
    return re.sub(r"#\d+", "#", address)


def _count(steps: list[JournalStep]) -> int:
    return sum(1 + sum(map(_count, step.branches)) for step in steps)
