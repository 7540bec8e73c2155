"""Which tasks are free, and which impossible: a suite played by an agent that does nothing, and by its solutions."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.limits import Limits
from scrimmage.core.messages import ToolCall
from scrimmage.core.model import Request
from scrimmage.core.tools.tool import Tool
from scrimmage.harness.answers.assertions import passing_reply
from scrimmage.harness.episode import EpisodeConfig, play
from scrimmage.harness.record import Key, Summary
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.stop_condition import HAND_TO_HUMAN
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task, TaskId
from scrimmage.models.scripted import ScriptedModel

NOTHING = "…"
BATCH = 16

OnProgress = Callable[[int, int], None]
"""Told how many tasks are done, and how many there are."""


@dataclass(frozen=True)
class Audit:
    do_nothing_passes: list[TaskId]
    reference_failures: list[TaskId]
    unchecked: list[TaskId]
    """Tasks that only a judge could score, or that state no whole solution."""
    tasks: int
    reasons: dict[str, str]
    """By task id, why its solution fails."""


async def audit(suite: Suite, tasks: Sequence[Task]) -> Audit:
    """Uses no model. The solutions' tool calls really run."""
    idle = await do_nothing_scores(suite, tasks)
    solvable = [task for task in tasks if suite.solution or _states_a_solution(suite, task)]
    bare = _bare(suite)
    solved = await _in_batches(lambda task: _solve(bare, task), solvable)
    failed = [episode for episode in solved if episode.score is not None and episode.score < PASS]
    checked = {episode.task for episode in solved if episode.score is not None}
    return Audit(
        do_nothing_passes=[task.id for task in tasks if (idle[str(task.id)] or 0) >= PASS],
        reference_failures=[episode.task for episode in failed],
        unchecked=[task.id for task in tasks if task.id not in checked],
        tasks=len(tasks),
        reasons={str(episode.task): episode.detail or episode.reason for episode in failed},
    )


async def do_nothing_scores(
    suite: Suite, tasks: Sequence[Task], on_progress: OnProgress = lambda done, total: None
) -> dict[str, float | None]:
    idler, bare = Agent("nobody"), _bare(suite)
    episodes = await _in_batches(lambda task: _play(bare, idler, task, lambda _: NOTHING), tasks, on_progress)
    return {str(episode.task): episode.score for episode in episodes}


def _bare(suite: Suite) -> Suite:
    """For one agent, with nothing measured but the score. Make it once, since making a suite checks every task."""
    return replace(suite, metrics=(), single=None)


async def _solve(suite: Suite, task: Task) -> Summary:
    calls, reply = suite.solution(task) if suite.solution else (task.calls, passing_reply(task.phrases))
    steps: list[tuple[str, str] | str] = [(name, json.dumps(dict(arguments), default=str)) for name, arguments in calls]
    # Nothing can be said after handing over to a human.
    hands_over = next((at for at, (name, _) in enumerate(calls) if name == HAND_TO_HUMAN), len(calls))
    steps.insert(hands_over, reply or NOTHING)
    remaining = iter(steps)

    def next_step(request: Request) -> ToolCall | str:
        step = next(remaining, NOTHING)
        if isinstance(step, str):
            return step
        return ToolCall("", *step)

    solver = Agent("solver", tools=_tools(suite, task).values())
    return await _play(suite, solver, task, next_step, turns=1 + (hands_over < len(calls)))


def _states_a_solution(suite: Suite, task: Task) -> bool:
    """An expected call may leave arguments open, and then it is a check that cannot be played."""
    tools = _tools(suite, task)
    needed = {name: set(item.parameters.get("required", ())) for name, item in tools.items()}
    playable = all(
        suite.lineup_for(task).agents and needed.get(name, set()) <= set(given) for name, given in task.calls
    )
    return playable and bool(task.phrases or task.calls) and passing_reply(task.phrases) is not None


def _tools(suite: Suite, task: Task) -> dict[str, Tool]:
    agents = [agent for member in suite.lineup_for(task).agents for agent in member.walk() if isinstance(agent, Agent)]
    agents.sort(key=lambda agent: agent.name == task.agent)  # Among namesakes, the tool of the task's agent wins.
    # One player does both sides' part of a solution.
    return {item.name: item for item in [*suite.tools_for_user, *(item for agent in agents for item in agent.tools)]}


async def _play(
    suite: Suite, agent: Member, task: Task, script: Callable[[Request], object], turns: int = 1
) -> Summary:
    model, silent = ScriptedModel(script), ScriptedModel(lambda _: "")
    if task.instruction:
        task = replace(task, input=[NOTHING] * turns, instruction="")
    contender = EpisodeConfig(agent, model, True, silent, silent, Limits(model_calls=None), {})
    return (await play(suite, contender, task, Key(agent.name, 0, task.id, 0))).summary


async def _in_batches(
    run: Callable[[Task], Awaitable[Summary]], tasks: Sequence[Task], on_progress: OnProgress = lambda done, total: None
) -> list[Summary]:
    episodes: list[Summary] = []
    for start in range(0, len(tasks), BATCH):
        episodes += await asyncio.gather(*map(run, tasks[start : start + BATCH]))
        on_progress(len(episodes), len(tasks))
    return episodes
