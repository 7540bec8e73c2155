"""Drops a beaten team part-way through a sweep, without raising the chance of a false verdict."""

from collections.abc import Mapping, Sequence
from math import comb

import numpy as np

from scrimmage.analysis.stats import betting
from scrimmage.analysis.stats.pairs import alpha_per_comparison
from scrimmage.analysis.stats.score_table import mean_score


class StopRule:
    """Watches tasks as they complete, in an order chosen at random beforehand.

    Judge the run with `verdict(rows, alpha=alpha, planned_tasks=total_tasks)`, which uses the same boundary.
    """

    def __init__(self, teams: Sequence[str], levels: Sequence[int], total_tasks: int, *, alpha: float = 0.05) -> None:
        self._teams = list(teams)
        self._tasks_left = dict.fromkeys(levels, total_tasks)
        self._boundary = betting.boundary(alpha_per_comparison(alpha, len(levels) * comb(len(teams), 2)))
        self._gains = {level: betting.log_gains(np.zeros((len(teams), len(teams)))) for level in levels}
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
        remaining = self.remaining(level)
        means = np.array(
            [mean_score(scores.get(team, ())) if team in remaining else None for team in self._teams], dtype=float
        )
        differences = np.subtract.outer(means, means)
        # A pair with a missing score places no bet.
        self._gains[level] += betting.log_gains(np.where(np.isnan(differences), 0, differences))
        evidence = betting.evidence(self._gains[level])
        wins = zip(*np.nonzero(evidence >= self._boundary), strict=True)
        for row, column in sorted(wins, key=lambda win: -evidence[win]):
            winner, loser = self._teams[row], self._teams[column]
            # A dropped team drops nobody, so that one team always remains.
            if (winner, level) not in self.dropped:
                self.dropped.setdefault((loser, level), winner)
