"""Confidence intervals in which the task, not the trial, is the unit of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from scrimmage.util.errors import InputError

Floats = NDArray[np.float64]

_Z_95 = float(ndtri(0.975))
_SPENT_SHARE_OF_ALPHA = 0.8
"""The rest is a reserve, because a bound from three moments is an approximation."""


class Interval(NamedTuple):
    mean: float
    low: float | None
    high: float | None


def score_interval(scores_by_task: Sequence[Sequence[float]]) -> Interval:
    """The 95% interval of a score in [0, 1]. With one binary trial a task, this is Wilson's interval."""
    means = _task_means(scores_by_task)
    mean, variance = float(means.mean()), float(means.var())
    low = mean - _wilson_reach(mean, variance, len(means))
    high = mean + _wilson_reach(1 - mean, variance, len(means))
    return Interval(mean, max(low, 0.0), min(high, 1.0))


def mean_interval(values_by_task: Sequence[Sequence[float]]) -> Interval:
    """The 95% interval of a quantity such as cost. One task gives a mean without bounds."""
    means = _task_means(values_by_task)
    mean, tasks = float(means.mean()), len(means)
    if tasks == 1:
        return Interval(mean, None, None)
    spread = float(means.std(ddof=1))
    t = float(stdtrit(tasks - 1, 0.975))
    skewness = float(np.mean(((means - mean) / spread) ** 3)) if spread else 0.0
    # Costs have long right tails, which Student's interval misses; this is Johnson's correction for them.
    stretch = max(skewness, 0.0) * (2 * t**2 + 1) / (6 * sqrt(tasks))
    error = spread / sqrt(tasks)
    least = 0.0 if means.min() >= 0 else -np.inf
    return Interval(mean, max(mean - t * error, least), mean + (t + stretch) * error)


@dataclass(frozen=True)
class Moments:
    """The mean, variance and third central moment of per-task differences, which lie in [-1, 1]."""

    mean: float
    variance: float
    third: float

    @classmethod
    def of(cls, differences: Floats) -> Self:
        mean = float(differences.mean())
        centred = differences - mean
        return cls(mean, float(np.mean(centred**2)), float(np.mean(centred**3)))

    def interval(self, tasks: int, alpha: float) -> tuple[float, float]:
        """The interval of the true mean difference, had these moments been seen on so many tasks."""
        tail = _SPENT_SHARE_OF_ALPHA * alpha / 2
        mirrored = Moments(-self.mean, self.variance, -self.third)
        return self._lower_bound(tasks, tail), -mirrored._lower_bound(tasks, tail)

    def _lower_bound(self, tasks: int, tail: float) -> float:
        """Gaffke's bound: a quantile of the Bayesian bootstrap of the sample plus one task lost outright.

        The added task stands for a rare failure the sample has yet to meet, without which a t interval is fooled.
        """
        size = tasks + 1
        gap = self.mean + 1
        shift = gap / size
        second = (tasks * (self.variance + shift**2) + (gap - shift) ** 2) / size
        third = (tasks * (self.third + 3 * shift * self.variance + shift**3) - (gap - shift) ** 3) / size
        spread = sqrt(second / (size + 1))
        if spread < 1e-12:
            return -1.0
        skewness = 2 * third / ((size + 1) * (size + 2)) / spread**3
        return max(self.mean - shift + spread * _skewed_quantile(tail, skewness), -1.0)


def _skewed_quantile(probability: float, skewness: float) -> float:
    """Wilson and Hilferty's quantile of a standardised gamma, expanded so that it holds at zero skewness."""
    bend = skewness / 6
    normal = _normal_quantile(probability) - bend
    return normal + bend * normal**2 + bend**2 * normal**3 / 3


@lru_cache(maxsize=16)
def _normal_quantile(probability: float) -> float:
    return float(ndtri(probability))


def _wilson_reach(room: float, variance: float, tasks: int) -> float:
    """How far the mean may be from the truth, towards an end of the scale that is `room` away.

    A candidate truth is judged by the variance the sample would have if enough tasks moved to that end to give it.
    """
    if room <= 0:
        return 0.0
    square = tasks / _Z_95**2 + 1
    linear = room - variance / room
    return (linear + sqrt(linear**2 + 4 * square * variance)) / (2 * square)


def _task_means(values_by_task: Sequence[Sequence[float]]) -> Floats:
    means = [fmean(values) for values in values_by_task if len(values)]
    if not means:
        raise InputError("An interval needs at least one task with a value.")
    return np.array(means)
