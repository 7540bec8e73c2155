"""The plan of a sweep as its folder keeps it: the suite, teams, tasks and terms."""

from collections.abc import Iterable, Mapping

import msgspec

from scrimmage.analysis.floor import (
    Scores,
)
from scrimmage.harness.record import Summary
from scrimmage.harness.store import Store
from scrimmage.harness.task import TaskId

MOST_TEAMS_NAMED = 8


class Plan(msgspec.Struct, kw_only=True):
    """What the store keeps of a sweep besides its episodes."""

    suite: str = ""
    setup: dict[str, str] = {}
    """The models and the other conditions, as readers are shown them."""
    teams: list[str] = []
    tasks: list[TaskId] = []
    """In the order of play."""
    do_nothing: Scores = {}
    """By task id, the score of an agent that does nothing."""
    blind: dict[str, Scores] = {}
    """The same for each other blind policy."""
    blind_hash: str = ""
    """Of the policies and tasks that `blind` was played with."""
    notes: dict[str, str] = {}
    """By team, what readers should know of how it was set up."""
    first_agents: dict[str, str] = {}
    """By team, its root or start."""
    not_made_for: dict[str, str] = {}
    """By team, the kinds of task that it declares it cannot do, and why."""
    margin: float = 0.05
    max_task_cost: float | None = None
    max_task_seconds: float | None = None
    stop_early: bool = False
    tiny_model: bool = False

    @classmethod
    def of(cls, store: Store) -> "Plan":
        return msgspec.convert(store.setting("plan") or {}, cls)

    def marked(self, team: str) -> str:
        """A team's name in a table, pointing to its line of `caveats` if it has one."""
        return f"{team} †" if team in self.not_made_for else team

    def caveats(self, teams: Iterable[str]) -> list[str]:
        declared = {team: self.not_made_for[team] for team in teams if team in self.not_made_for}
        return [f"† {named}: not made for {words}." for words, named in teams_by_value(declared).items()]

    def in_order(self, episodes: Iterable[Summary]) -> list[Summary]:
        """As planned, and not as they happened to end."""
        teams, tasks = ({item: place for place, item in enumerate(order)} for order in (self.teams, self.tasks))
        return sorted(
            episodes,
            key=lambda e: (e.distractors, teams.get(e.team, len(teams)), tasks.get(e.task, len(tasks)), e.trial),
        )


def teams_by_value(by_team: Mapping[str, str]) -> dict[str, str]:
    """For each value, the teams that have it, in words."""
    teams: dict[str, list[str]] = {}
    for team, value in by_team.items():
        teams.setdefault(value, []).append(team)
    return {value: some_teams(names) for value, names in teams.items()}


def some_teams(found: list[str]) -> str:
    more = f", and {len(found) - MOST_TEAMS_NAMED:,} more teams" if found[MOST_TEAMS_NAMED:] else ""
    return ", ".join(found[:MOST_TEAMS_NAMED]) + more
