"""What the episodes so far say of each configuration's score and cost, and which is therefore the choice."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from random import Random
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, softmax
from threadpoolctl import ThreadpoolController

from scrimmage.analysis.search.effects import Effects, Indices, Observations, Variances
from scrimmage.analysis.search.space import Config, Space
from scrimmage.analysis.stats.intervals import Floats

_STEPS_FROM_SCRATCH = 8
_PROMISING = 4
_SHRINKAGES = {1e-4: 0.6, 1 / 16: 0.1, 1 / 4: 0.1, 1: 0.1, 2: 0.1}
"""Multiples of the learned variances that the corrected score averages over, and their prior chances.

The first says that all teams tie. It is presumed, so that a lead has to be shown before it is reported.
"""
_FREE = 1e-3
"""A free episode counts as this share of the mean cost, so that it has a logarithm."""
_thread_pools = cache(ThreadpoolController)


@contextmanager
def on_one_thread() -> Iterator[None]:
    """On matrices this small, BLAS threads take ten times the CPU and save no time."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


class Played(NamedTuple):
    """An episode, as a search sees it."""

    config: Config
    turn: int
    """Its place in the order in which every configuration takes the tasks."""
    score: float | None
    cost: float | None
    """The team's own."""
    seconds: float | None
    paid: float
    """What it took from the budget, with its judge and simulated user."""


@dataclass(frozen=True)
class Goal:
    """What is looked for. `relative_cost` is a guess from list prices, which serves until costs have been seen."""

    space: Space
    tasks: int
    trials: int = 1
    margin: float = 0.05
    max_task_cost: float | None = None
    max_task_seconds: float | None = None
    relative_cost: Callable[[Config], float] = lambda _: 1.0

    @property
    def turns(self) -> int:
        return self.tasks * self.trials


class Estimate(NamedTuple):
    """Of the mean that each configuration would have over all the tasks, had the whole grid been played."""

    mean: Floats
    unplayed: Floats
    """The share of that mean which is still unknown."""
    variance: Floats
    """Of the mean of an unplayed episode."""
    noise: Floats
    """The variance of one episode."""


class Beliefs:
    """Arrays have an entry for each of `configs`: those played, then the `candidates`. Some episode must be scored.

    `earlier` beliefs lend their variances as a starting point, which saves most of the work.
    """

    def __init__(
        self, goal: Goal, episodes: Sequence[Played], candidates: Sequence[Config], earlier: "Beliefs | None" = None
    ) -> None:
        self.goal = goal
        played = sorted({episode.config for episode in episodes})
        self.configs = list(dict.fromkeys([*played, *candidates]))
        self._played, places = len(played), {config: place for place, config in enumerate(played)}
        self._rows = np.array([places[episode.config] for episode in episodes])
        self._tasks = np.array([episode.turn for episode in episodes]) % goal.tasks
        scores, costs, seconds, paid = np.array([episode[2:] for episode in episodes], dtype=float).T
        self.attempted, self.scored = self._sum(self._rows), self._sum(self._rows[~np.isnan(scores)])
        self.levels = goal.space.indicators(self.configs)

        self._overhead = float(np.maximum(paid - costs, 0)[~np.isnan(scores)].mean())
        self.cost_effects: Effects
        self.score_effects: Effects
        # An episode that broke off says little about what a whole one costs.
        self.log_cost = self._fit_cost(
            np.where(np.isnan(scores), np.nan, costs), earlier.cost_effects if earlier else None
        )
        self.score = self._fit_score(scores, earlier.score_effects if earlier else None)
        self.within_cap = self._chance_within_cap()
        self.too_slow = self._too_slow(seconds)
        self.eligible = (self.scored > 0) & (self.within_cap >= 0.5) & ~self.too_slow
        self.leader, self.choice = self.choose(self.score.mean)

    def choose(self, scores: Floats) -> tuple[int, int]:
        """The best, and the cheapest within the margin of it. With none eligible, both are the cheapest scored."""
        if not self.eligible.any():
            cheapest = int(np.where(self.scored > 0, self.cost, np.inf).argmin())
            return cheapest, cheapest
        leader = int(np.where(self.eligible, scores, -np.inf).argmax())
        close = np.flatnonzero(self.eligible & (scores >= scores[leader] - self.goal.margin - 1e-9))
        return leader, int(min(close, key=lambda index: (self.log_cost.mean[index].round(9), -scores[index])))

    @on_one_thread()
    def corrected_scores(self) -> Floats:
        """Scores to expect on new tasks: shrunk towards the rest as far as luck could explain their differences."""
        variances = self.score_effects.variances
        fits = [self._score_model(variances.scaled(by)) for by in _SHRINKAGES]
        weights = softmax(np.log([*_SHRINKAGES.values()]) + [fit.evidence for fit in fits])
        return np.asarray(np.clip(weights @ [fit.mean for fit in fits], 0, 1))

    def _fit_cost(self, costs: Floats, earlier: Effects | None) -> Estimate:
        seen, sizes = self._observed(costs), self.goal.space.sizes
        floor = _FREE * seen.values.mean() or 1e-12
        listed = np.log([self.goal.relative_cost(config) for config in self.configs])
        logs = seen._replace(values=np.log(np.maximum(seen.values, floor)) - listed[seen.configs])
        guess = Variances(np.full(len(sizes), 1 / len(sizes)), config=0.2**2, task=0.3**2, noise=0.3**2)
        self.cost_effects = fit = _learn(lambda v: Effects(self.levels, sizes, self._played, logs, v), guess, earlier)

        # The mean of a cost is above the exponential of its mean logarithm, by a ratio that each team's episodes show.
        typical, task_factors = np.exp(fit.mean + listed), np.exp(fit.task_effects)
        ratios = np.maximum(seen.values, floor) / (typical[seen.configs] * task_factors[seen.tasks])
        ratio = (self._sum(seen.configs, ratios) + ratios.mean()) / (self.scored + 1)
        squares = self._sum(seen.configs, (ratios / ratio[seen.configs] - 1) ** 2)
        noise = (squares + 3 * fit.variances.noise) / (self.scored + 3)
        rest = typical * ratio * self._unplayed_mean(task_factors, np.exp(fit.variances.task / 2))
        self.cost, unplayed = self._over_all_tasks(seen, rest)
        variance = fit.variance() + np.maximum(noise - fit.variances.noise, 0) / (self.scored + 1)
        self.episode_cost: Floats = np.maximum(rest, floor) + self._overhead
        """What the next episode is expected to take from the budget."""
        self.typical_cost: Floats = typical + self._overhead
        self.episode_spread: Floats = np.sqrt(variance + noise + fit.variances.task)
        """The standard deviation of the logarithm of the next episode's cost."""
        return Estimate(np.log(np.maximum(self.cost, floor)), unplayed, variance, noise + fit.variances.task)

    def _fit_score(self, scores: Floats, earlier: Effects | None) -> Estimate:
        seen, sizes = self._observed(scores), self.goal.space.sizes
        # Cost is a feature too: whether dearer teams score more is learned, and speaks for those too dear to play much.
        features = [self.levels, self.log_cost.mean - self.log_cost.mean[: self._played].mean()]
        groups, sizes = [*[0.12**2 / len(sizes)] * len(sizes), 0.05**2], [*sizes, 1]
        if (shared := self.goal.space.shared_levels).size:  # A model that is good in one role may be in the others.
            features.append(self.levels @ shared)
            groups, sizes = [*groups, 0.1**2], [*sizes, shared.shape[1]]
        self._score_model = partial(Effects, np.column_stack(features), sizes, self._played, seen)
        guess = Variances(np.array(groups), config=0.04**2, task=0.25**2, noise=0.35**2)
        self.score_effects = fit = _learn(self._score_model, guess, earlier)
        mean, unplayed = self._over_all_tasks(seen, fit.mean + self._unplayed_mean(fit.task_effects, 0))
        return Estimate(mean, unplayed, fit.variance(), np.full(len(mean), fit.variances.noise))

    def _over_all_tasks(self, seen: Observations, rest: Floats) -> tuple[Floats, Floats]:
        left = self.goal.turns - self.attempted
        counted = np.maximum(self.scored + left, 1)
        mean = (self._sum(seen.configs, seen.values) + left * rest) / counted
        return np.where(self.scored + left > 0, mean, rest), left / counted

    def _unplayed_mean(self, by_task: Floats, unseen: float) -> Floats:
        """For each configuration, the mean of a task's figure over the episodes that it has yet to play."""
        every = np.append(by_task, np.full(self.goal.tasks - len(by_task), unseen))
        left = self.goal.turns - self.attempted
        total = every.sum() * self.goal.trials - self._sum(self._rows, every[self._tasks])
        return np.asarray(np.where(left > 0, total / np.maximum(left, 1), every.mean()))

    def _chance_within_cap(self) -> Floats:
        if (cap := self.goal.max_task_cost) is None:
            return np.ones(len(self.configs))
        cost, left = self.log_cost, np.maximum(self.goal.turns - self.attempted, 1)
        spread = cost.unplayed * np.sqrt(cost.variance + cost.noise / left)
        room = np.log(max(cap, 1e-300)) - np.log(np.maximum(self.cost, 1e-300)) + 1e-9
        return np.asarray(ndtr(room / np.maximum(spread, 1e-12)))

    def _too_slow(self, seconds: Floats) -> np.typing.NDArray[np.bool_]:
        slow = np.zeros(len(self.configs), dtype=bool)
        if (limit := self.goal.max_task_seconds) is not None:
            for row in np.unique(self._rows[seconds > limit]):
                slow[row] = np.nanquantile(seconds[self._rows == row], 0.95) > limit
        return slow

    def _observed(self, values: Floats) -> Observations:
        known = ~np.isnan(values)
        return Observations(self._rows[known], self._tasks[known], values[known])

    def _sum(self, rows: Indices, values: Floats | None = None) -> Floats:
        return np.bincount(rows, values, len(self.configs)).astype(float)


@on_one_thread()
def beliefs_after(
    goal: Goal, episodes: Sequence[Played], wanted: Iterable[Config] = (), earlier: Beliefs | None = None
) -> Beliefs:
    """About the configurations played, those `wanted`, and the others that are worth considering."""
    known = earlier or Beliefs(goal, episodes, ())
    best = np.argsort(-(known.score.mean * known.within_cap).round(9), kind="stable")[:_PROMISING]
    promising = [known.configs[index] for index in (known.choice, *best)]
    return Beliefs(goal, episodes, [*wanted, *goal.space.candidates(promising, Random(len(episodes)))], known)


def _learn(model: Callable[[Variances], Effects], guess: Variances, earlier: Effects | None) -> Effects:
    if earlier:
        return model(earlier.learned(guess))
    fit = model(guess)
    for _ in range(_STEPS_FROM_SCRATCH):
        fit = model(fit.learned(guess))
    return fit
