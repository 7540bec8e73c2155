"""How much more than a chosen team the best team may score, and how many tasks would narrow that."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from scrimmage.analysis.stats.intervals import Moments
from scrimmage.analysis.stats.pairs import MOST_TASKS_TO_SUGGEST, PairedTest, roughly
from scrimmage.analysis.stats.score_table import TaskScores, pair_by_task


@dataclass(frozen=True)
class Regret:
    """Upper bounds on each rival's lead over the chosen team."""

    leads: dict[str, float]
    _seen: dict[str, tuple[Moments, int]]
    _alpha: float

    @property
    def bound(self) -> float:
        return max([0.0, *self.leads.values()])

    def more_tasks(self, target: float) -> dict[str, int] | None:
        """For each rival in the way, the further tasks that would bring its bound down to `target`.

        It supposes that they look like those so far. None if no number would do, or a rival shares no task.
        """
        needed = {}
        for rival in (rival for rival, lead in self.leads.items() if lead > target):
            if rival not in self._seen or (more := self._more(*self._seen[rival], target)) == MOST_TASKS_TO_SUGGEST:
                return None
            needed[rival] = roughly(more)
        return needed

    def _more(self, moments: Moments, tasks: int, target: float) -> int:
        def is_enough(more: int) -> bool:
            return moments.interval(tasks + more, self._alpha)[1] <= target

        return bisect_left(range(MOST_TASKS_TO_SUGGEST), True, lo=1, key=is_enough)


def regret_of(
    chosen: TaskScores, rivals: Mapping[str, TaskScores], *, tail: float, planned_tasks: int | None = None
) -> Regret:
    """Bound each rival's lead, on the tasks that it shares with the chosen team.

    Args:
        chosen: The chosen team's score on each task.
        rivals: The same for each team that may be the best.
        tail: The accepted chance that one rival's bound is too low. Only the truly best team's bound has to hold, but
            against whichever team was chosen. So divide alpha by the number of other teams if these tasks made the
            choice, and not at all if they played no part in it.
        planned_tasks: As for `verdict`.
    """
    test = PairedTest(0, 2 * tail, planned_tasks)
    leads, seen = {}, {}
    for rival, scores in rivals.items():
        paired = pair_by_task(scores, chosen)
        if len(differences := paired.differences):
            leads[rival] = test.latest_interval(paired)[1]
            seen[rival] = Moments.of(differences), len(differences)
        elif planned_tasks is None:
            leads[rival] = _own_interval(scores, tail)[1] - _own_interval(chosen, tail)[0]
        else:
            leads[rival] = 1.0
    return Regret(leads, seen, test.final_alpha)


def _own_interval(scores: TaskScores, alpha: float) -> tuple[float, float]:
    stretched = np.array([2 * score - 1 for score in scores.values() if score is not None])
    low, high = Moments.of(stretched).interval(len(stretched), alpha) if len(stretched) else (-1, 1)
    return (low + 1) / 2, (high + 1) / 2
