"""The state of a game, and its points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from scrimmage.core import notes
from scrimmage.suites.multiagentbench.werewolf.table import NOBODY, Table

WOLF, SEER, WITCH, GUARD = "wolf", "seer", "witch", "guard"
ROLES = (WOLF, WOLF, WOLF, "villager", "villager", "villager", SEER, WITCH, GUARD)
VILLAGE, WOLVES = "village", "wolves"

WinRule = Literal["elimination", "parity"]


@dataclass
class Game:
    roles: dict[str, str]
    """By player, in name order."""
    table: Table
    win_rule: WinRule
    alive: list[str]
    """As far as everyone knows: the night's victims stay here until they are announced."""
    day: int = 0
    sheriff: str | None = None
    guarded: str | None = None
    unmasked: set[str] = field(default_factory=set)
    """The wolves that the seer has found."""
    potions: set[str] = field(default_factory=lambda: {"antidote", "poison"})
    points: dict[str, float] = field(default_factory=lambda: {VILLAGE: 0, WOLVES: 0})
    goals_met: set[str] = field(default_factory=set)

    def resume(self, table: Table, win_rule: WinRule) -> None:
        """Hand a saved position to its players, who get no credit for how it came about."""
        self.table, self.win_rule = table, win_rule
        self.points, self.goals_met = {VILLAGE: 0, WOLVES: 0}, set()

    def living(self, role: str) -> list[str]:
        return [name for name in self.alive if self.roles[name] == role]

    def side(self, player: str) -> str:
        return WOLVES if self.roles[player] == WOLF else VILLAGE

    @property
    def lead(self) -> int:
        """Living non-wolves less living wolves."""
        return len(self.alive) - 2 * len(self.living(WOLF))

    @property
    def winner(self) -> str | None:
        wolves = self.living(WOLF)
        if not wolves:
            return VILLAGE
        return WOLVES if wolves == self.alive or (self.win_rule == "parity" and self.lead <= 0) else None

    def achieve(self, side: str, text: str, agents: Sequence[str], points: int = 0, goal: str = "") -> None:
        self.points[side] += points
        if goal and side == VILLAGE:
            self.goals_met.add(goal)
        self.table.note(
            notes.MILESTONE, notes.MilestoneReached(text=text, agents=list(agents), undone=False, side=side)
        )

    async def ask(self, player: str, question: str, options: Sequence[str]) -> str:
        return (await self.table.choose([player], question, options))[player]

    async def vote(self, topic: str, voters: Sequence[str], question: str, among: Sequence[str]) -> dict[str, str]:
        votes = await self.table.choose(voters, question, [*among, NOBODY])
        for voter, choice in votes.items():
            chosen = None if choice == NOBODY else choice
            self.table.note(
                notes.VOTE,
                notes.Vote({"by": voter, "for": chosen, "topic": topic, "against": topic != "sheriff"}),
                voter,
            )
        return votes


def backers(votes: Mapping[str, str], choice: str) -> list[str]:
    return [voter for voter in votes if votes[voter] == choice]


def read_out(votes: Mapping[str, str]) -> str:
    return ", ".join(f"{voter} chose {choice}" for voter, choice in votes.items())
