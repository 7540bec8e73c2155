"""Agreement statistics.

Each takes `ratings`, with a row for each item and a column for each rater, and `weights`, with a row for each resample
that says how often it holds each item. So one call gives a statistic on many resamples. NaN is a missing rating.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from scrimmage.analysis.stats.cells import Metric
from scrimmage.analysis.stats.intervals import Floats

Level = Literal["nominal", "ordinal", "interval"]
Statistic = Callable[[Floats, Floats], Floats]

RESAMPLES = 2000
MIN_UNITS = 5
_BATCH = 2_000_000
"""The most weights that are held at once."""


def estimate(statistic: Statistic, ratings: Floats, groups: NDArray[np.int64] | None = None) -> Metric:
    """With a 95% bootstrap interval. Items of one group, such as a dialogue, are resampled together."""
    usable = (~np.isnan(ratings)).sum(axis=1) >= 2
    ratings, items = ratings[usable], int(usable.sum())
    if not items:
        return Metric(None, None, None, 0)
    if groups is None:  # Equal rows need to be counted only once.
        distinct, sizes = np.unique(np.nan_to_num(ratings, nan=np.inf), axis=0, return_counts=True)
        ratings, unit_of = np.where(np.isinf(distinct), np.nan, distinct), np.arange(len(sizes))
    else:
        unit_of = np.unique(groups[usable], return_inverse=True)[1]
        sizes = np.ones(unit_of.max() + 1, dtype=np.int64)
    units, random = int(sizes.sum()), np.random.default_rng(0)
    with np.errstate(all="ignore"):
        value = float(statistic(ratings, sizes[None, unit_of].astype(float))[0])
        if not np.isfinite(value) or units < MIN_UNITS:
            return Metric(value if np.isfinite(value) else None, None, None, items)
        batch = min(RESAMPLES, max(1, _BATCH // ratings.size))
        draws = (random.multinomial(units, sizes / units, batch) for _ in range(-(-RESAMPLES // batch)))
        values = np.concatenate([statistic(ratings, draw[:, unit_of].astype(float)) for draw in draws])
    low, high = np.quantile(values[np.isfinite(values)], [0.025, 0.975]).tolist()
    # With no disagreement to resample, an interval of no width would claim a certainty that so few items cannot give.
    return Metric(value, low, high, items) if high - low > 1e-9 else Metric(value, None, None, items)


def exact(ratings: Floats, weights: Floats) -> Floats:
    return _mean(ratings[:, 0] == ratings[:, 1], weights)


def mean(ratings: Floats, weights: Floats) -> Floats:
    return _mean(ratings.mean(axis=1), weights)


def kappa(ratings: Floats, weights: Floats) -> Floats:
    """Cohen's."""
    _, a, b = _shares(ratings, weights)
    return _beyond_chance(1 - exact(ratings, weights), 1 - (a * b).sum(axis=1))


def linear_kappa(ratings: Floats, weights: Floats) -> Floats:
    values, a, b = _shares(ratings, weights)
    a, b = a.cumsum(axis=1)[:, :-1], b.cumsum(axis=1)[:, :-1]
    by_chance = (a * (1 - b) + b * (1 - a)) @ np.diff(values)
    return _beyond_chance(_mean(np.abs(ratings[:, 0] - ratings[:, 1]), weights), by_chance)


def quadratic_kappa(ratings: Floats, weights: Floats) -> Floats:
    a, b = (ratings - ratings.mean()).T
    by_chance = _mean(a * a + b * b, weights) - 2 * _mean(a, weights) * _mean(b, weights)
    return _beyond_chance(_mean((a - b) ** 2, weights), by_chance)


def spearman(ratings: Floats, weights: Floats) -> Floats:
    codes = np.unique(ratings, return_inverse=True)[1].reshape(ratings.shape)
    _, *shares = _shares(ratings, weights)
    a, b = (_midranks(share)[:, column] - 0.5 for share, column in zip(shares, codes.T, strict=True))
    spread = np.sqrt(_mean(a * a, weights) * _mean(b * b, weights))
    return np.where(spread > 1e-12, _mean(a * b, weights) / spread, np.nan)


def alpha(level: Level) -> Statistic:
    """Krippendorff's, for any number of raters."""

    def statistic(ratings: Floats, weights: Floats) -> Floats:
        values, counts = _counts(ratings)
        given = (~np.isnan(ratings)).sum(axis=1)
        totals = weights @ counts
        size = totals.sum(axis=1)
        if level == "nominal":
            within = given**2 - counts.multiply(counts).sum(axis=1)
            overall = size**2 - (totals**2).sum(axis=1)
        else:
            place = _midranks(totals / size[:, None]) if level == "ordinal" else (values - values.mean())[None, :]
            within = given * (place**2 @ counts.T) - (place @ counts.T) ** 2
            overall = size * (totals * place**2).sum(axis=1) - (totals * place).sum(axis=1) ** 2
        return _beyond_chance((weights * within / (given - 1)).sum(axis=1) / size, overall / size / (size - 1))

    return statistic


def _counts(ratings: Floats, rater: int | None = None) -> tuple[Floats, sparse.csr_array]:
    """The values that occur, and how often each item was given each, by all raters or by one."""
    values = np.unique(ratings[~np.isnan(ratings)])
    chosen = ratings if rater is None else ratings[:, [rater]]
    items, raters = np.nonzero(~np.isnan(chosen))
    entries = np.ones(len(items)), (items, np.searchsorted(values, chosen[items, raters]))
    return values, sparse.csr_array(entries, shape=(len(ratings), len(values)))


def _shares(ratings: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    (values, a), (_, b) = _counts(ratings, 0), _counts(ratings, 1)
    size = weights.sum(axis=1, keepdims=True)
    return values, weights @ a / size, weights @ b / size


def _midranks(shares: Floats) -> Floats:
    return np.asarray(shares.cumsum(axis=1) - shares / 2)


def _mean(values: Floats, weights: Floats) -> Floats:
    return np.asarray((weights * values).sum(axis=1) / weights.sum(axis=1))


def _beyond_chance(disagreement: Floats, by_chance: Floats) -> Floats:
    """Undefined when everyone always gave one label."""
    return np.where(by_chance > 1e-12, 1 - disagreement / by_chance, np.nan)
