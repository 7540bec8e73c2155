"""Each team's score, cost and time, and which team is the cheapest within the margin of the best."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from statistics import fmean
from typing import Literal

import numpy as np

from scrimmage.analysis.stats.intervals import Floats
from scrimmage.analysis.stats.score_table import TaskScores, TeamResults, mean_score, pair_by_task
from scrimmage.util.text import dollars

Unit = Literal["cost", "tokens"]

ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One team's figures. Means are for one episode, over the tasks that the team has a score for.

    Attributes:
        team: Its name.
        distractors: The level of distractors.
        score: Its mean score, or None if it has none.
        cost: Its mean cost in dollars, if known.
        tokens: Its mean tokens, if known.
        seconds: The 95th percentile of its time, if known.
        tasks: How many tasks it has a score for.
        missing: How many of the level's tasks it has none for.
        ruled_out: The requirement that it does not meet, if any.
        frontier: No other team is both as good and as cheap.
        lead: Its score less the chosen team's, on the tasks that both have.
        most_lead: The upper bound of that lead. None for the chosen team, and for one that cannot be the best.
    """

    team: str
    distractors: int
    score: float | None
    cost: float | None
    tokens: float | None
    seconds: float | None
    tasks: int
    missing: int
    ruled_out: str = ""
    frontier: bool = False
    lead: float | None = None
    most_lead: float | None = None

    def price(self, unit: Unit) -> float | None:
        return self.cost if unit == "cost" else self.tokens


@dataclass(frozen=True)
class Requirements:
    max_task_cost: float | None = None
    max_task_seconds: float | None = None

    def unmet(self, standing: Standing) -> str:
        if self.max_task_cost is not None:
            if standing.cost is None:
                return "its cost is unknown"
            if standing.cost > self.max_task_cost * (1 + ROUNDING):
                return f"it costs {dollars(standing.cost)} a task, over {dollars(self.max_task_cost)}"
        if self.max_task_seconds is not None:
            if standing.seconds is None:
                return "its time is unknown"
            if standing.seconds > self.max_task_seconds:
                return f"its 95th percentile is {standing.seconds:.3g} s, over {self.max_task_seconds:g} s"
        return ""


def unit_of(teams: Collection[TeamResults]) -> Unit:
    """Dollars, unless some are unknown and tokens are better known."""
    unpriced, uncounted = (sum(team.unknown[unit] for team in teams) for unit in ("cost", "tokens"))
    return "tokens" if uncounted < unpriced else "cost"


def standings_of(
    teams: Mapping[str, TeamResults], level: int, unit: Unit, requirements: Requirements
) -> list[Standing]:
    tasks = len({task for team in teams.values() for task in team.scores})
    found = []
    for name, team in teams.items():
        scored = sum(score is not None for score in team.scores.values())
        standing = Standing(
            team=name,
            distractors=level,
            score=mean_score(team.scores.values()),
            cost=None if unit == "tokens" and team.unknown["cost"] else mean_score(team.prices["cost"].values()),
            tokens=mean_score(team.prices["tokens"].values()),
            seconds=float(np.percentile(team.seconds, 95)) if team.seconds else None,
            tasks=scored,
            missing=tasks - scored,
        )
        found.append(replace(standing, ruled_out=requirements.unmet(standing) if scored else ""))
    best = on_frontier([(each.score, each.price(unit)) for each in found])
    return [replace(each, frontier=is_best) for each, is_best in zip(found, best, strict=True)]


def on_frontier(points: Sequence[tuple[float | None, float | None]]) -> list[bool]:
    """For each score and price, whether no other is both as good and as cheap."""
    known = {(price, -score) for score, price in points if score is not None and price is not None}
    kept, highest = set(), -inf
    for price, negated in sorted(known):
        if -negated > highest + ROUNDING:
            highest = -negated
            kept.add((highest, price))
    return [point in kept for point in points]


@dataclass(frozen=True)
class Selection:
    team: str
    best: str
    """The team with the best score."""
    close: list[str]
    """The teams within the margin of the best, itself included."""
    prices: dict[str, float]
    """Of those teams, where known."""


def select(scores: Mapping[str, TaskScores], prices: Mapping[str, Mapping[str, float]], margin: float) -> Selection:
    """The cheapest team within the margin of the best. Each is held against the best on the tasks that they share."""
    strength = dict(zip(scores, _strengths(list(scores.values())).round(9).tolist(), strict=True))
    best = max(strength, key=strength.__getitem__)

    def gap(team: str) -> float:
        differences = pair_by_task(scores[best], scores[team]).differences
        return float(differences.mean()) if len(differences) else strength[best] - strength[team]

    close = [team for team in scores if gap(team) <= margin + ROUNDING]
    priced = [team for team in close if prices[team]]
    fullest = max((prices[team] for team in priced), key=len, default={})
    known = {team: _price_on_same_tasks(prices[team], fullest) for team in priced}
    chosen = min(close, key=lambda team: (float(f"{known.get(team, inf):.9g}"), -strength[team]))
    return Selection(chosen, best, close, known)


def _strengths(teams: Sequence[TaskScores]) -> Floats:
    """Mean scores, corrected for how hard each team's tasks were: a least-squares fit of team and task effects."""
    means = np.array([mean_score(scores.values()) for scores in teams], dtype=float)
    scored = [{task for task, score in scores.items() if score is not None} for scores in teams]
    if all(tasks == scored[0] for tasks in scored):
        return means
    from scipy.sparse import coo_array
    from scipy.sparse.linalg import lsqr

    columns = {task: len(teams) + n for n, task in enumerate(sorted(set().union(*scored)))}
    cells = [(n, columns[task], teams[n][task]) for n, tasks in enumerate(scored) for task in sorted(tasks)]
    team, task, score = map(np.array, zip(*cells, strict=True))
    design = coo_array((np.ones(2 * len(cells)), (np.tile(np.arange(len(cells)), 2), np.concatenate([team, task]))))
    # Fitted as corrections to the means, so that teams which no task connects keep theirs.
    return np.asarray(means + lsqr(design.tocsr(), score - means[team], atol=1e-13, btol=1e-13)[0][: len(teams)])


def _price_on_same_tasks(ours: Mapping[str, float], reference: Mapping[str, float]) -> float:
    """A team that missed the long tasks must not look cheap for it."""
    shared = [task for task in ours if task in reference]
    if theirs := sum(reference[task] for task in shared):
        return sum(ours[task] for task in shared) / theirs * fmean(reference.values())
    return fmean(ours.values())
