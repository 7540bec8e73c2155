"""The bound on regret after a search.

It owes nothing to the model of scores. It holds wherever each team was stopped, and even for a lone hidden winner.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from scrimmage.analysis.search.beliefs import Beliefs, Played
from scrimmage.analysis.search.space import Config
from scrimmage.analysis.stats import betting
from scrimmage.analysis.stats.regret import regret_of
from scrimmage.analysis.stats.score_table import TaskScores, pair_by_task

ALPHA = 0.05
_SURELY = 0.999
_EPISODES_TO_TIME = 20


class Risk:
    def __init__(self, beliefs: Beliefs, episodes: Sequence[Played]) -> None:
        self._beliefs, goal = beliefs, beliefs.goal
        self._scores: defaultdict[Config, TaskScores] = defaultdict(dict)
        for episode in sorted(episodes, key=lambda episode: episode.turn):
            if episode.turn < goal.tasks:  # Who got further trials depended on the first.
                self._scores[episode.config][str(episode.turn)] = episode.score
        self._chosen = self._scores[beliefs.configs[beliefs.choice]]
        timed = beliefs.attempted >= min(_EPISODES_TO_TIME, goal.turns)
        is_out = (beliefs.within_cap < 1 - _SURELY) | (beliefs.too_slow & timed)
        self._rivals = {int(i): beliefs.configs[i] for i in np.flatnonzero(~is_out) if i != beliefs.choice}
        # Any team might have been chosen, and the smaller of two bounds is taken.
        self._tail = ALPHA / 2 / min(goal.space.size, 10**100)

    def regret(self) -> float:
        """A team that was never played may be perfect."""
        goal = self._beliefs.goal
        bounds: list[dict[str, TaskScores]] = [{"perfect": dict.fromkeys(self._chosen, 1.0)}]
        if goal.space.is_listed and all(self._beliefs.scored[index] for index in self._rivals):
            bounds.append({str(index): self._scores[config] for index, config in self._rivals.items()})
        return min(regret_of(self._chosen, each, tail=self._tail, planned_tasks=goal.tasks).bound for each in bounds)

    def unproven(self) -> list[int]:
        """The rivals that have tasks left, and are not yet shown to lead the choice by less than the margin."""
        goal = self._beliefs.goal

        def is_open(config: Config) -> bool:
            shifted = (pair_by_task(self._chosen, self._scores[config]).differences + goal.margin) / (1 - goal.margin)
            return bool(betting.evidence(betting.log_gains(shifted).sum(axis=0)) < betting.boundary(2 * self._tail))

        return [i for i, config in self._rivals.items() if len(self._scores[config]) < goal.tasks and is_open(config)]
