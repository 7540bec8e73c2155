"""Reading a search's folder: its choice, and where its money went."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from scrimmage.analysis.search.conclusion import SearchVerdict, Tried, conclude
from scrimmage.analysis.search.plan import TeamSpace
from scrimmage.analysis.stats.choice import Choice
from scrimmage.analysis.stats.score_table import mean_score
from scrimmage.analysis.stats.standings import Standing, on_frontier
from scrimmage.analysis.stats.verdict import Verdict
from scrimmage.harness.record import Summary
from scrimmage.util.text import counted, dollars


@dataclass(frozen=True, kw_only=True)
class TriedTeam(Tried):
    """A team that a search played: its label, what it varies, and each agent's model."""

    team: str
    architecture: str
    models: dict[str, str]


class SearchStep(NamedTuple):
    """An episode of a search, and the dollars spent by its end."""

    team: str
    score: float | None
    spent: float


@dataclass(frozen=True, kw_only=True)
class SearchResults:
    """Where a search's money went.

    Attributes:
        budget: In dollars.
        teams: How many it could have played.
        tried: Those that it did, the highest corrected score first.
        steps: Its episodes, in the order in which they ended.
    """

    budget: float
    teams: int
    tried: tuple[TriedTeam, ...]
    steps: tuple[SearchStep, ...]

    def to_json(self) -> dict[str, Any]:
        tried = [{name: value for name, value in vars(each).items() if name != "config"} for each in self.tried]
        return {"budget": self.budget, "teams": self.teams, "episodes": len(self.steps), "tried": tried}


def read_search(space: TeamSpace, episodes: Sequence[Summary], spent: float | None) -> tuple[SearchResults, Verdict]:
    """From episodes in the order in which they ended.

    The verdict has no pairs: their intervals would not hold, as the scores decided which episodes were played.
    """
    within = list(space.within(episodes))
    found = conclude(space.goal, [space.played(*each) for each in within], space.label, dollars)
    by_team: defaultdict[str, list[Summary]] = defaultdict(list)
    for _, episode in within:
        by_team[episode.team].append(episode)
    tried = tuple(_as_team(space, each) for each in found.tried)
    totals = accumulate(episode.spent or 0 for _, episode in within)
    steps = tuple(SearchStep(each.team, each.score, total) for (_, each), total in zip(within, totals, strict=True))
    results = SearchResults(budget=space.plan.budget, teams=space.goal.space.size, tried=tried, steps=steps)

    standings = [_standing(each, by_team[each.team], len(space.plan.tasks)) for each in tried]
    # As they are shown: a difference in the third digit of an estimate puts no team on the frontier.
    marks = on_frontier([(s.score and round(s.score, 2), s.cost and float(f"{s.cost:.2g}")) for s in standings])
    standings = [replace(each, frontier=mark) for each, mark in zip(standings, marks, strict=True)]
    frontier = tuple(sorted((each for each in standings if each.frontier), key=lambda each: each.cost or 0))
    notes = tuple(_notes(results, spent, left_out=len(episodes) - len(within)))
    return results, Verdict((), found.reason, _choice(found, tried, standings), frontier, tuple(standings), notes)


def _as_team(space: TeamSpace, tried: Tried) -> TriedTeam:
    config = space.goal.space.config(tried.config)
    assert config is not None
    team = space.candidate(config)
    return TriedTeam(**vars(tried), team=space.label(config), architecture=team.architecture, models=team.models)


def _standing(tried: TriedTeam, episodes: Sequence[Summary], tasks: int) -> Standing:
    scored = [episode for episode in episodes if episode.score is not None]
    seconds = [episode.seconds for episode in scored if episode.seconds is not None]
    covered = len({episode.task for episode in scored})
    return Standing(
        team=tried.team,
        distractors=episodes[0].distractors,
        score=tried.score,
        cost=tried.cost,
        tokens=mean_score(episode.usage.tokens for episode in scored),
        seconds=float(np.percentile(seconds, 95)) if seconds else None,
        tasks=covered,
        missing=tasks - covered,
        ruled_out=tried.ruled_out,
    )


def _choice(found: SearchVerdict, tried: Sequence[TriedTeam], standings: Sequence[Standing]) -> Choice | None:
    if found.score is None or found.regret is None:
        return None
    team, standing = next(pair for pair in zip(tried, standings, strict=True) if pair[0].config == found.choice)
    return Choice(
        team=team.team,
        distractors=standing.distractors,
        score=found.score,
        cost=found.cost,
        regret=found.regret,
        reason=found.reason,
        proven=found.proven,
        tokens=standing.tokens,
        models=team.models,
    )


def _notes(results: SearchResults, spent: float | None, left_out: int) -> Iterator[str]:
    yield (
        f"The search spent {'an unknown part' if spent is None else dollars(spent)} of its {dollars(results.budget)} "
        f"on {counted(len(results.steps), 'episode')}, and tried {len(results.tried):,} of "
        f"{counted(results.teams, 'team')}. A team's plain mean may owe much to luck and to which tasks it played. "
        "The choice's score is corrected for both."
    )
    if left_out:
        yield (
            f"The choice leaves out {counted(left_out, 'episode')} of teams or tasks that the latest search did not "
            "include. Their cost counts towards the budget."
        )
