"""Whether a team scores less than it did in a baseline run, by more than chance explains."""

from dataclasses import dataclass

from scrimmage.analysis.stats.intervals import Moments
from scrimmage.analysis.stats.score_table import TaskScores, pair_by_task
from scrimmage.analysis.stats.standings import ROUNDING

PLAIN_FALL = 0.5
"""A fall of this much fails the gate even on too few tasks to be significant."""


@dataclass(frozen=True)
class Regression:
    team: str
    distractors: int
    difference: float
    """The current score less the baseline's, so it is negative."""
    low: float
    high: float
    tasks: int


@dataclass(frozen=True)
class ScoreChange:
    """A team against itself in the baseline, on the tasks that both runs scored."""

    before: float
    after: float
    low: float
    high: float
    tasks: int
    testable: bool
    """Failing every task would have been significant. If not, any fall counts as a regression."""

    @property
    def difference(self) -> float:
        return self.after - self.before

    @property
    def is_regression(self) -> bool:
        return self.high < 0 or -self.difference > (PLAIN_FALL - ROUNDING if self.testable else ROUNDING)


def score_change(before: TaskScores, after: TaskScores, alpha: float) -> ScoreChange | None:
    """None if no task has a score in both."""
    zeros: TaskScores = {task: 0.0 for task, score in after.items() if score is not None}
    total_loss = pair_by_task(zeros, before).differences
    if not (tasks := len(total_loss)):
        return None
    seen, worst = Moments.of(pair_by_task(after, before).differences), Moments.of(total_loss)
    testable = worst.interval(tasks, alpha)[1] < 0
    return ScoreChange(abs(worst.mean), seen.mean - worst.mean, *seen.interval(tasks, alpha), tasks, testable)
