"""Which tasks are free, and which impossible: a suite played by blind policies, and by its solutions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from scrimmage.agents.agent import Agent
from scrimmage.analysis.blind_play import do_nothing_scores, policies_beyond_nothing, policy_scores
from scrimmage.analysis.floor import BlindResult, best_policy, floor_of
from scrimmage.analysis.scripted_play import NOTHING, in_batches, play_script, tools_by_name, without_metrics
from scrimmage.core.messages import ToolCall
from scrimmage.core.model import Request
from scrimmage.core.tools.tool import Tool
from scrimmage.harness.answers.assertions import passing_reply
from scrimmage.harness.blind_policy import DO_NOTHING
from scrimmage.harness.record import Summary
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.stop_condition import HAND_TO_HUMAN
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task, TaskId


@dataclass(frozen=True)
class Audit:
    do_nothing_passes: list[TaskId]
    reference_failures: list[TaskId]
    unchecked: list[TaskId]
    """Tasks that only a judge could score, or that state no whole solution."""
    tasks: int
    reasons: dict[str, str]
    """By task id, why its solution fails."""
    blind_policies: dict[str, BlindResult]
    floor: float | None
    floor_policy: str | None


async def audit(suite: Suite, tasks: Sequence[Task]) -> Audit:
    """Uses no model. The tool calls of the solutions and of the suite's blind policies really run."""
    scores = {DO_NOTHING: await do_nothing_scores(suite, tasks)}
    for policy in policies_beyond_nothing(suite, tasks):
        scores[policy.name] = await policy_scores(suite, policy, tasks)
    blind = {name: BlindResult.of(each, [task.id for task in tasks]) for name, each in scores.items()}
    solvable = [task for task in tasks if suite.solution or _states_a_solution(suite, task)]
    bare = without_metrics(suite)
    solved = await in_batches(lambda task: _solve(bare, task), solvable)
    failed = [episode for episode in solved if episode.score is not None and episode.score < PASS]
    checked = {episode.task for episode in solved if episode.score is not None}
    return Audit(
        do_nothing_passes=blind[DO_NOTHING].passes,
        reference_failures=[episode.task for episode in failed],
        unchecked=[task.id for task in tasks if task.id not in checked],
        tasks=len(tasks),
        reasons={str(episode.task): episode.detail or episode.reason for episode in failed},
        blind_policies=blind,
        floor=floor_of(blind),
        floor_policy=best_policy(blind),
    )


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
    return await play_script(suite, solver, task, next_step, turns=1 + (hands_over < len(calls)))


def _states_a_solution(suite: Suite, task: Task) -> bool:
    """An expected call may leave arguments open, and then it is a check that cannot be played."""
    tools = _tools(suite, task)
    needed = {name: set(item.parameters.get("required", ())) for name, item in tools.items()}
    playable = all(
        suite.lineup_for(task).agents and needed.get(name, set()) <= set(given) for name, given in task.calls
    )
    return playable and bool(task.phrases or task.calls) and passing_reply(task.phrases) is not None


def _tools(suite: Suite, task: Task) -> dict[str, Tool]:
    """One player does both sides' part of a solution."""
    return {item.name: item for item in suite.tools_for_user} | tools_by_name(suite, task)
