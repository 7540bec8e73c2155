"""The commons as a suite."""

import re
from functools import partial

from scrimmage.agents.agent import Agent
from scrimmage.core.limits import Limits
from scrimmage.core.model import Request
from scrimmage.harness.blind_policy import BlindPolicy
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.models.scripted import ScriptedModel
from scrimmage.suites.commons.actions import MARKET, OPEN, SOLO
from scrimmage.suites.commons.scoring import value_solved
from scrimmage.suites.commons.settlement import ACTIONS, FEWEST_AGENTS, MOST_AGENTS, STEPS, Settlement
from scrimmage.util.errors import InputError

MOST_ROUNDS, MOST_WORLDS = 100, 100_000

INSTRUCTIONS = "You live in a small settlement that has no leader. Help it through its troubles, and do well yourself."
RULES = f"""\
Problems keep coming up, and only some settlers notice each. A problem has one to three jobs, each for a different \
settler. A job takes a tool, and uses up goods. When all its jobs are done in time, each worker is paid in coins. \
Otherwise their work is lost. Settlers hold different tools and make different goods, and you see only your own.

In each round you get one turn, with up to {ACTIONS} tool calls. You can make several in one reply. To end your turn, \
reply with a few words and no call. Nobody else sees that reply."""


def commons(agents: int = 6, rounds: int = 6, worlds: int = 100) -> Suite:
    """docs/suites/commons.md describes each option."""
    ranges = {
        "agents": (agents, FEWEST_AGENTS, MOST_AGENTS),
        "rounds": (rounds, 2, MOST_ROUNDS),
        "worlds": (worlds, 1, MOST_WORLDS),
    }
    for option, (value, least, most) in ranges.items():
        if not least <= value <= most:
            raise InputError(f"--option {option} cannot be {value}. Give a whole number from {least} to {most:,}.")
    games = {"open": OPEN, "market": MARKET, "solo": SOLO}
    return Suite(
        name="commons",
        tasks=[Task(seed, RULES, data={"seed": seed, "rounds": rounds}) for seed in range(worlds)],
        agents=[Agent(f"settler{number}", instructions=INSTRUCTIONS) for number in range(1, agents + 1)],
        environment=_terms,
        scorers=[value_solved],
        blind_policies=[BlindPolicy("try every problem alone", _try_every_problem, partial(Settlement, tools=SOLO))],
        games={name: partial(Settlement, tools=tools) for name, tools in games.items()},
        teams=("open", "solo"),
        limits=Limits(model_calls=MOST_AGENTS * rounds * (STEPS + 1)),  # An agents file may bring the most.
        temperature=0.7,
    )


def _try_every_problem(request: Request) -> object:
    last = request.messages[-1]
    shown = [] if last.role == "tool" else re.findall(r"^P\d+", last.text, re.MULTILINE)
    return [ScriptedModel.call("work", problem=problem) for problem in shown[:ACTIONS]] or "Done."


async def _terms(task: Task) -> dict[str, int]:
    return dict(task.data)
