"""One team against another on the same tasks."""

from bisect import bisect_left
from dataclasses import asdict, dataclass
from typing import Any, Literal

from scrimmage.analysis.stats import betting
from scrimmage.analysis.stats.intervals import Floats, Moments
from scrimmage.analysis.stats.score_table import Paired
from scrimmage.util.errors import InputError

Outcome = Literal["better", "worse", "equivalent", "undecided"]

MOST_TASKS_TO_SUGGEST = 10_000_000


@dataclass(frozen=True)
class Pair:
    """How team `a` did against team `b`. Fields read as `pair.low` or `pair["low"]`."""

    a: str
    b: str
    distractors: int
    difference: float | None
    """The score of `a` less that of `b`; None if they have no scored task in common."""
    low: float
    high: float
    verdict: Outcome
    tasks: int
    """The paired tasks that the interval rests on."""
    unpaired: int
    """Tasks left out because one side has no score."""
    more_tasks: int | None
    """If undecided, about how many more tasks would settle it; None if there is nothing to estimate that from."""

    def __getitem__(self, field: str) -> Any:
        return asdict(self)[field]


@dataclass(frozen=True)
class PairedTest:
    margin: float
    alpha: float
    """What one pair may spend."""
    planned_tasks: int | None = None

    def judge(self, a: str, b: str, distractors: int, paired: Paired) -> Pair:
        if not len(paired.differences):
            return Pair(a, b, distractors, None, -1.0, 1.0, "undecided", 0, paired.unpaired, None)
        differences, (low, high) = self.interval(paired)
        moments, tasks = Moments.of(differences), len(differences)
        outcome = self._outcome(low, high)
        more_tasks = self._more_tasks(moments, tasks) if outcome == "undecided" else None
        return Pair(a, b, distractors, moments.mean, low, high, outcome, tasks, paired.unpaired, more_tasks)

    @property
    def final_alpha(self) -> float:
        return self.alpha if self.planned_tasks is None else self.alpha * (1 - betting.EARLY_SHARE)

    def latest_interval(self, paired: Paired) -> tuple[float, float]:
        """On all the tasks so far."""
        if self.planned_tasks is None or paired.attempted >= self.planned_tasks:
            return Moments.of(paired.differences).interval(len(paired.differences), self.final_alpha)
        return betting.anytime_interval(paired.differences, self.alpha)

    def interval(self, paired: Paired) -> tuple[Floats, tuple[float, float]]:
        """The differences used, and their interval."""
        differences, (low, high) = paired.differences, self.latest_interval(paired)
        if self.planned_tasks is not None and (win := betting.first_win(differences, self.alpha)):
            tasks, sign = win
            if min(sign * low, sign * high) <= 0:
                # Tasks already under way when a team was dropped must not reopen the decision.
                return differences[:tasks], betting.anytime_interval(differences[:tasks], self.alpha)
        return differences, (low, high)

    def _outcome(self, low: float, high: float) -> Outcome:
        if low > 0:
            return "better"
        if high < 0:
            return "worse"
        return "equivalent" if -self.margin <= low and high <= self.margin else "undecided"

    def _more_tasks(self, moments: Moments, tasks: int) -> int | None:
        """Supposes that further tasks look like those so far."""

        def settles(more: int) -> bool:
            return self._outcome(*moments.interval(tasks + more, self.final_alpha)) != "undecided"

        more = bisect_left(range(MOST_TASKS_TO_SUGGEST), True, lo=1, key=settles)
        if more == MOST_TASKS_TO_SUGGEST:
            return None
        return roughly(more)


def roughly(tasks: int) -> int:
    """To two significant digits."""
    return round(tasks, 2 - len(str(tasks)))


def alpha_per_comparison(alpha: float, comparisons: int) -> float:
    """Bonferroni's correction, which unlike Holm's gives intervals that agree with the decisions."""
    if not 0 < alpha <= 0.5:
        raise InputError(f"An alpha of {alpha} is out of range. Give a chance above 0 and up to 0.5, such as 0.05.")
    return alpha / max(comparisons, 1)
