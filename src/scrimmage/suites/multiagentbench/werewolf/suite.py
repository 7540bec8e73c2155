"""Werewolf as a suite. The village is the team under test."""

from collections.abc import Sequence
from typing import Literal

from pydantic import InstanceOf

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.limits import Limits
from scrimmage.core.model import Model
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.models.registry import get_model
from scrimmage.suites.multiagentbench.werewolf.blind import RANDOM_VOTES
from scrimmage.suites.multiagentbench.werewolf.game import WinRule
from scrimmage.suites.multiagentbench.werewolf.moderator import Moderator, Terms
from scrimmage.suites.multiagentbench.werewolf.scoring import VillageCoordination, village_milestones, village_score
from scrimmage.util.errors import InputError

NAMES = ("Ada", "Ben", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo")
MOST_PLAYED, MOST_DAYS, MOST_POSITIONS = 2, 100, 100_000
CALLS_A_DAY = 150
"""A day's moves take some 25 calls, and 120 if the wolves never agree and every move needs three tries."""

INSTRUCTIONS = "You are playing Werewolf, to win for your side. The moderator's words are marked [system]."
RULES = """\
Nine players hold secret roles: three wolves, who know each other, against three villagers, a seer, a witch and a guard.
The village wins when no wolf lives. The wolves win {wolves_win}.

Each night:
- The guard protects one player from the wolves, never the same one twice running.
- The wolves vote on whom to attack. It takes a majority of them, within five ballots.
- The seer learns whether one player is a wolf.
- The witch learns who is attacked. She has one antidote and one poison for the game, and may use one a night.

Each day the night's dead are named, but not their roles. Then all vote. The player with the most votes is exiled, and \
a tie exiles nobody. The first day opens with the election of a sheriff, by those who did not run. The sheriff's vote \
counts 1.5, and a sheriff who dies may pass the badge on.

Every living player hears your speeches. Keep each under 80 words.
When asked to choose, you reply in private, and may reason first. Put your choice alone on the last line."""
WOLVES_WIN = {"elimination": "when nobody else lives", "parity": "when they are at least half of the living"}


def werewolf(
    mode: Literal["full", "cycle", "both"] = "full",
    win_rule: WinRule = "elimination",
    days: int = 10,
    wolf_model: str | InstanceOf[Model] | None = None,
    played: int | None = None,
    positions: int = 100,
) -> Suite:
    """docs/suites/mab-werewolf.md describes each option."""
    ranges = {"days": (days, 1, MOST_DAYS), "positions": (positions, 1, MOST_POSITIONS)}
    for option, (value, least, most) in (ranges | {"played": (played or 0, 0, MOST_PLAYED)}).items():
        if not least <= value <= most:
            raise InputError(f"--option {option} cannot be {value}. Give a whole number from {least} to {most:,}.")
    wolves = None if wolf_model is None else get_model(wolf_model)
    rules = RULES.format(wolves_win=WOLVES_WIN[win_rule])

    def task(number: int) -> Task:
        its_mode = ("full", "cycle")[number % 2] if mode == "both" else mode
        usual = number % (MOST_PLAYED + 1) if its_mode == "cycle" else 0
        data = {"seed": number, "played": usual if played is None else played, "mode": its_mode}
        return Task(number, rules, tags=[its_mode], data=data)

    async def terms(task: Task) -> Terms:
        return Terms(**task.data, win_rule=win_rule, days=days, wolf_model=wolves)

    return Suite(
        name="mab-werewolf",
        tasks=[task(number) for number in range(positions)],
        agents=[Agent(name, instructions=INSTRUCTIONS) for name in NAMES],
        environment=terms,
        scorers=[village_score],
        metrics=[VillageCoordination(village_milestones)],
        blind_policies=[RANDOM_VOTES],
        games={"graph": graph, "sealed": sealed, "silent": silent},
        teams=("graph", "silent"),
        limits=Limits(model_calls=CALLS_A_DAY * (days + 1)),
        temperature=0.7,
        models={"wolf model": wolves} if wolves else {},
        notes={"wolves": f"{wolves.name if wolves else 'the same model as the village'}, counted as the user"},
    )


def graph(agents: Sequence[Member]) -> Member:
    """The standard game: each speaker has heard those before."""
    return Moderator(agents, "in turn")


def sealed(agents: Sequence[Member]) -> Member:
    """Speeches are written at once, and then read out."""
    return Moderator(agents, "sealed")


def silent(agents: Sequence[Member]) -> Member:
    """No speeches, so votes are all that players learn from."""
    return Moderator(agents, "none")
