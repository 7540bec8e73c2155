"""Drops a beaten team part-way through a sweep, without raising the chance of a false verdict."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from math import comb

from scrimmage.analysis import betting
from scrimmage.analysis.intervals import Floats
from scrimmage.analysis.pairs import alpha_per_comparison
from scrimmage.analysis.score_table import mean_score


class StopRule:
    """Watches tasks as they complete, in an order chosen at random beforehand.

    Judge the run with `verdict(rows, alpha=alpha, planned_tasks=total_tasks)`, which uses the same boundary.
    """

    def __init__(self, teams: Sequence[str], levels: Sequence[int], total_tasks: int, *, alpha: float = 0.05) -> None:
        self._teams = list(teams)
        self._tasks_left = dict.fromkeys(levels, total_tasks)
        self._boundary = betting.boundary(alpha_per_comparison(alpha, len(levels) * comb(len(teams), 2)))
        self._gains: dict[tuple[int, str, str], Floats] = {}
        self.dropped: dict[tuple[str, int], str] = {}
        """For each dropped team and level, the team that beat it."""

    def remaining(self, level: int) -> list[str]:
        return [team for team in self._teams if (team, level) not in self.dropped]

    def finished(self, level: int) -> bool:
        """Whether the level has no task left, or no rival for its last team."""
        return self._tasks_left[level] <= 0 or (len(self._teams) > 1 and len(self.remaining(level)) == 1)

    def observe(self, level: int, scores: Mapping[str, Sequence[float | None]]) -> None:
        """Take in every trial of one task. Missing scores and teams already dropped are ignored."""
        self._tasks_left[level] -= 1
        if self.finished(level):
            return
        means = {team: mean for team in self.remaining(level) if (mean := mean_score(scores.get(team, ()))) is not None}
        wins = []
        for team, rival in permutations(means, 2):
            key = (level, team, rival)
            self._gains[key] = self._gains.get(key, 0.0) + betting.log_gains(means[team] - means[rival])
            evidence = float(betting.evidence(self._gains[key]))
            if evidence >= self._boundary:
                wins.append((evidence, team, rival))
        for _, winner, loser in sorted(wins, reverse=True):
            # A dropped team drops nobody, so that one team always remains.
            if (winner, level) not in self.dropped:
                self.dropped.setdefault((loser, level), winner)
