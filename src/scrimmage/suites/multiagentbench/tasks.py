"""The rows of the five task files, and the agents that each row brings."""

import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from scrimmage.agents.agent import Agent
from scrimmage.core.tools.tool import Tool
from scrimmage.harness.suite import Lineup
from scrimmage.suites.multiagentbench import data
from scrimmage.util.errors import InputError

DEFAULT_ROUNDS = {"research": 5, "coding": 5, "database": 5, "bargaining": 3, "minecraft": 20}
TEAMS = ("single", "star", "tree", "graph", "chain")
DESCRIPTION_WIDTH = 240
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class Profile(msgspec.Struct, frozen=True):
    id: str
    profile: str


class MabTask(msgspec.Struct, frozen=True):
    id: int
    content: str
    output_format: str
    agents: tuple[Profile, ...]
    edges: tuple[tuple[str, str, str], ...]
    rounds: int
    raw: dict[str, Any]
    """The row as it stands in the file. It may hold the answer, so it is never for agents' eyes."""


def rows(scenario: str) -> list[MabTask]:
    if scenario not in DEFAULT_ROUNDS:
        raise InputError.unknown("scenario with a task file", scenario, DEFAULT_ROUNDS)
    lines = data.read(data.task_file(scenario)).splitlines()
    return [_row(msgspec.json.decode(line), DEFAULT_ROUNDS[scenario]) for line in lines if line.strip()]


def lineup(row: MabTask, tools_for: Callable[[str], Sequence[Tool]]) -> Lineup:
    """`tools_for` is given an agent's id. The models that some rows name are left out."""
    agents = [
        Agent(each.id, textwrap.shorten(each.profile, DESCRIPTION_WIDTH), each.profile, tools_for(each.id))
        for each in row.agents
    ]
    return Lineup(agents, row.edges, row.rounds)


def _row(raw: dict[str, Any], default_rounds: int) -> MabTask:
    return MabTask(
        id=raw["task_id"],
        content=_tidy(raw["task"]["content"]),
        output_format=_tidy(raw["task"].get("output_format", "")),
        agents=tuple(Profile(agent["agent_id"], _tidy(agent["profile"])) for agent in raw["agents"]),
        edges=tuple((source, target, kind) for source, target, kind in raw["relationships"]),
        rounds=raw["environment"].get("max_iterations") or default_rounds,
        raw=raw,
    )


def _tidy(text: str) -> str:
    """Some texts were read out of PDFs, with control characters that servers and databases refuse."""
    return textwrap.dedent(_CONTROLS.sub("", text)).strip()
