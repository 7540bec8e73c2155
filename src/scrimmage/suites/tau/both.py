"""A retail task and an airline task, brought by one customer in one conversation."""

from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

from scrimmage.core.events import ToolResult
from scrimmage.core.limits import Limits
from scrimmage.harness.scoring.score import Episode, Score
from scrimmage.harness.stop_condition import StopCondition
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.suites.tau.data import load_domain
from scrimmage.suites.tau.environment import MAX_STEPS, TERMINATING_TOOL, Environment
from scrimmage.suites.tau.suite import CALLS_PER_STEP, agent_of, airline, retail, reward

MATTERS = {"retail": "the online shop", "airline": "the airline"}
INSTRUCTION = """\
You have two separate matters, and one help desk deals with both. You have a different account for each, so for each \
give only the name and details that are listed with it. Raise the second once the first is settled, has been refused \
or has been passed to a human, and do not end the conversation before you have been through both.

First, with {first}: {one}

Second, with {second}: {two}"""


class _BothStopCondition(StopCondition):
    """Handing one matter to a human ends nothing, since the other may be yet to come."""

    def after_call(self, result: ToolResult) -> None:
        if not result.routing:
            self.count_step()


def both() -> Suite:
    shop, flights = retail(), airline()
    domains = [load_domain(name) for name in MATTERS]
    agents = [agent_of(domain, itemgetter(domain.name)) for domain in domains]

    async def environment(task: Task) -> dict[str, Environment]:
        return {domain.name: Environment(domain) for domain in domains}

    # No task is used twice, which keeps the pairs independent. Retail's neighbours are often variants of each other.
    pairs = zip(shop.tasks[::2], flights.tasks, strict=False)
    return replace(
        shop,
        name="tau-both",
        tasks=[_joined(number, *(pair[::-1] if number % 2 else pair)) for number, pair in enumerate(pairs)],
        agents=agents,
        environment=environment,
        scorers=[_both_rewards],
        snapshot=lambda state: {name: part.database.changes() for name, part in state.items()},
        solution=_solution,
        teams=("single", "swarm", "supervisor", "switchboard"),
        limits=Limits(model_calls=2 * MAX_STEPS * CALLS_PER_STEP),
        stop_condition=partial(_BothStopCondition, 2 * MAX_STEPS),
        hand_to_human=next(tool for tool in agents[0].tools if tool.name == TERMINATING_TOOL),
    )


def _joined(number: int, one: Task, two: Task) -> Task:
    instruction = INSTRUCTION.format(
        first=MATTERS[one.agent], one=one.instruction, second=MATTERS[two.agent], two=two.instruction
    )
    return Task(number, instruction=instruction, agent=one.agent, tags=(f"{one.agent} first",), data=(one, two))


def _solution(task: Task) -> tuple[list[tuple[str, dict[str, Any]]], str]:
    calls = [(action.name, action.arguments) for part in task.data for action in part.data.actions]
    return calls, " ".join(output for part in task.data for output in part.data.outputs)


async def _both_rewards(episode: Episode) -> Score:
    halves = {
        part: await reward(replace(episode, task=part, state=episode.state[part.agent])) for part in episode.task.data
    }
    failed = {part: score for part, score in halves.items() if not score.value}
    return Score(
        float(not failed),
        next((score.reason for score in failed.values()), ""),
        "\n".join(f"In {part.agent} task {part.id}:\n{score.detail}" for part, score in failed.items()),
        {f"{part.agent} half": score.value for part, score in halves.items()},
    )
