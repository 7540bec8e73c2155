"""Scoring reads a finished episode."""

import math
import numbers
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any, NamedTuple

from scrimmage.core.events import Event, FinalState, Message, ToolResult
from scrimmage.core.log import replies_to_user
from scrimmage.core.tools.tool import call_function
from scrimmage.harness.scoring.judge import UNREADABLE, Judge
from scrimmage.harness.task import Task

Metrics = Mapping[str, float | None]
SCORER = "suite scorer"
"""How the name of a scorer's finding starts."""


class Score(NamedTuple):
    """A scorer's result for one episode, with the reason for it."""

    value: float | None
    """From 0 to 1. None leaves the episode unscored, which is counted apart and is never a zero."""
    reason: str = ""
    """A short name for what went wrong, which reports count."""
    detail: str = ""
    """What went wrong in this episode, in words."""
    metrics: Metrics = MappingProxyType({})
    """Further figures that scoring turned up, by name."""


NO_VERDICT = Score(None, UNREADABLE, "The judge's reply could not be read.")


class Call(NamedTuple):
    agent: str
    name: str
    arguments: dict[str, Any]
    result: str
    failed: bool


@dataclass(frozen=True)
class Episode:
    """One finished attempt by one team at one task. Scorers and metrics are functions of it."""

    task: Task
    """The task that was attempted."""
    events: Sequence[Event]
    """The whole log."""
    state: Any
    """The environment, as the team left it."""
    output: Any
    """The team's last answer."""
    judge: Judge = field(default_factory=Judge)
    """The judge model. Ask it with `await episode.judge.verdict(shape, question, evidence)`."""
    agents: Sequence[str] = ()
    """The names of the team's agents, without any that its architecture added."""
    findings: dict[str, Any] = field(default_factory=dict, repr=False)

    async def kept(self, name: str, find: Callable[[], Awaitable[Any]]) -> Any:
        """Run `find` and store its JSON result under `name`, so that `rejudge` reuses it unless it asked the judge."""
        if name in self.findings:
            return self.findings[name]
        verdicts = self.judge.verdicts
        found = await find()
        if self.judge.verdicts == verdicts:
            self.findings[name] = found
        return found

    @cached_property
    def final_state(self) -> Any:
        """What the suite's `snapshot` kept. Unlike `state`, it is still there when a stored episode is judged again."""
        return next((event.state for event in reversed(self.events) if isinstance(event, FinalState)), None)

    @cached_property
    def replies(self) -> list[str]:
        """What the user received. What agents told each other is not among them."""
        return replies_to_user(self.events)

    @cached_property
    def calls(self) -> list[Call]:
        """The team's calls to the environment, in order, without handoffs and delegation."""
        return self._calls(by_user=False)

    @cached_property
    def user_calls(self) -> list[Call]:
        """The simulated user's calls to its own tools, in order."""
        return self._calls(by_user=True)

    def _calls(self, by_user: bool) -> list[Call]:
        made = {call.id: call for event in self.events if isinstance(event, Message) for call in event.calls}
        results = [e for e in self.events if isinstance(e, ToolResult) and not e.routing and e.by_user == by_user]
        return [Call(r.agent, r.tool, made[r.call_id].parsed() or {}, r.text, r.failed) for r in results]


Verdict = Score | float | bool | None
Scorer = Callable[[Episode], Verdict | Awaitable[Verdict]]
Measure = Callable[[Episode], Metrics | Awaitable[Metrics]]


async def score(episode: Episode, scorers: Sequence[Scorer]) -> Score:
    """The product of the scores. The first zero settles it, so no judge is paid for an episode that has failed."""
    total = Score(1.0)
    metrics: dict[str, float | None] = {}
    for position, scorer in enumerate(scorers):
        part = Score(*await episode.kept(f"{SCORER} {position}", partial(_run, scorer, episode)))
        metrics |= part.metrics
        if part.value is None:
            return part._replace(metrics=metrics)
        if part.value < 1:
            total = Score((total.value or 0) * part.value, part.reason, f"{total.detail}\n{part.detail}".strip())
        if not total.value:
            break
    return total._replace(metrics=metrics)


async def measure(episode: Episode, position: int, metric: Measure) -> Metrics:
    async def find() -> Metrics:
        return _figures(await call_function(metric, episode))

    figures: Metrics = await episode.kept(f"metric {position}", find)
    return figures


def _figures(metrics: Metrics) -> dict[str, float | None]:
    figures = {str(name): None if value is None else float(value) for name, value in metrics.items()}
    return {name: value if value is not None and math.isfinite(value) else None for name, value in figures.items()}


async def _run(scorer: Scorer, episode: Episode) -> Score:
    name = getattr(scorer, "__name__", type(scorer).__name__).strip("<>")
    given = await call_function(scorer, episode)
    value, reason, detail, metrics = given if isinstance(given, Score) else (given, "", "", {})
    value = getattr(value, "item", lambda: value)()  # numpy's booleans are no kind of number.
    if value is not None and not (isinstance(value, numbers.Real) and 0 <= float(value) <= 1):
        raise ValueError(f"the scorer {name} returned {value!r}, not True, False, None or a number from 0 to 1")
    return Score(None if value is None else float(value), reason or name, detail, _figures(metrics))
