"""Playing a suite's tasks with a script in place of every model, for the floor and the audit."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.limits import Limits
from scrimmage.core.model import Request
from scrimmage.core.tools.tool import Tool
from scrimmage.harness.episode import EpisodeConfig, play
from scrimmage.harness.record import Key, Summary
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.models.scripted import ScriptedModel

NOTHING = "…"
BATCH = 16

OnProgress = Callable[[int, int], None]
"""Told how many episodes are done, and how many there are."""
Found = TypeVar("Found")


def without_metrics(suite: Suite) -> Suite:
    """For any team, with nothing measured but the score. Make it once, since making a suite checks every task."""
    return replace(suite, metrics=(), single=None)


def agents_of(suite: Suite, task: Task) -> list[Agent]:
    return [agent for member in suite.lineup_for(task).agents for agent in member.walk() if isinstance(agent, Agent)]


def tools_by_name(suite: Suite, task: Task) -> dict[str, Tool]:
    """Among namesakes, the tool of the task's agent wins."""
    agents = sorted(agents_of(suite, task), key=lambda agent: agent.name == task.agent)
    return {item.name: item for agent in agents for item in agent.tools}


async def play_script(
    suite: Suite,
    team: Member,
    task: Task,
    script: Callable[[Request], object],
    *,
    turns: int = 1,
    trial: int = 0,
    max_calls: int | None = None,
) -> Summary:
    """A simulated user says nothing for `turns` turns. So does the judge, which leaves its episodes unscored."""
    model, silent = ScriptedModel(script), ScriptedModel(lambda _: "")
    if task.instruction:
        task = replace(task, input=[NOTHING] * turns, instruction="")
    config = EpisodeConfig(team, model, True, silent, silent, Limits(model_calls=max_calls), {})
    return (await play(suite, config, task, Key(team.name, 0, task.id, trial))).summary


async def in_batches(
    run: Callable[[Task], Awaitable[Found]], tasks: Sequence[Task], on_progress: OnProgress = lambda done, total: None
) -> list[Found]:
    found: list[Found] = []
    for start in range(0, len(tasks), BATCH):
        found += await asyncio.gather(*map(run, tasks[start : start + BATCH]))
        on_progress(len(found), len(tasks))
    return found
