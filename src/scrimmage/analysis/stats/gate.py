"""Finds the teams that score significantly less than they did in a baseline run."""

from collections.abc import Iterable
from dataclasses import dataclass

from scrimmage.analysis.stats.intervals import Moments
from scrimmage.analysis.stats.pairs import alpha_per_comparison
from scrimmage.analysis.stats.score_table import Row, pair_by_task, read_results
from scrimmage.util.errors import InputError


@dataclass(frozen=True)
class Regression:
    team: str
    distractors: int
    difference: float
    """The current score less the baseline's, so it is negative."""
    low: float
    high: float
    tasks: int


def regressions(baseline_rows: Iterable[Row], current_rows: Iterable[Row], *, alpha: float = 0.05) -> list[Regression]:
    """Compare each team and level with itself in the baseline, on the tasks that both runs scored."""
    baseline = read_results(baseline_rows, noun="Baseline row")
    shared = {
        (team, level): differences
        for level, teams in read_results(current_rows).items()
        for team, scores in teams.items()
        if team in baseline.get(level, {})
        and len(differences := pair_by_task(scores.scores, baseline[level][team].scores).differences)
    }
    if not shared:
        raise InputError(
            "This run and the baseline have no scored task in common for any team and level of distractors. "
            "Run both with the same teams, distractors and tasks."
        )
    alpha_each = alpha_per_comparison(alpha, len(shared))
    found = []
    for (team, level), differences in shared.items():
        moments = Moments.of(differences)
        low, high = moments.interval(len(differences), alpha_each)
        if high < 0:
            found.append(Regression(team, level, moments.mean, low, high, len(differences)))
    return found
