"""A Bayesian linear model of episodes: an effect for each level, each configuration and each task, plus noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from scrimmage.analysis.stats.intervals import Floats

Indices = NDArray[np.intp]

_PRIOR_WEIGHT = 3
"""How many effects' worth of evidence the prior guess of a variance counts for."""
_VAGUE = 25.0


class Observations(NamedTuple):
    """One entry for each episode."""

    configs: Indices
    tasks: Indices
    values: Floats


@dataclass(frozen=True)
class Variances:
    """How widely each kind of effect varies."""

    groups: Floats
    """One for each group of features, such as a factor's levels."""
    config: float
    task: float
    noise: float

    def scaled(self, by: float) -> Self:
        """With the differences between configurations so many times as variable."""
        return replace(self, groups=self.groups * by, config=self.config * by)


class Effects:
    """The posterior, given the variances.

    `features` has a row for each configuration, the `played` ones first, and its columns come in groups of `sizes`.
    Task effects are integrated out, so the work grows with the configurations played and hardly with the tasks.
    """

    def __init__(
        self, features: Floats, sizes: Sequence[int], played: int, seen: Observations, variances: Variances
    ) -> None:
        self._sizes, self._seen, self.variances, self._played = sizes, seen, variances, played
        self._features = np.column_stack([np.ones(len(features)), features])
        self._shared = shared = self._features.shape[1]
        tasks = int(seen.tasks.max()) + 1
        counts = np.bincount(seen.configs * tasks + seen.tasks, minlength=played * tasks).reshape(played, tasks)
        self._per_task = counts.sum(axis=0)
        self._task_weights = 1 / (self._per_task + variances.noise / variances.task)
        centre = seen.values.mean()
        values = seen.values - centre
        task_sums = np.bincount(seen.tasks, values)
        weighted = counts * self._task_weights
        information = (np.diag(counts.sum(axis=1)) - weighted @ counts.T.astype(float)) / variances.noise
        pull = (np.bincount(seen.configs, values, played) - weighted @ task_sums) / variances.noise

        design = self._features[:played]
        cross = information @ design
        self._prior = np.concatenate([[_VAGUE], np.repeat(variances.groups, sizes), np.full(played, variances.config)])
        precision = np.block([[design.T @ cross, cross.T], [cross, information]]) + np.diag(1 / self._prior)
        factor = np.linalg.cholesky(precision)
        lower = lapack.dpotri(factor, lower=True)[0]
        self._covariance: Floats = lower + np.tril(lower, -1).T
        pull = np.concatenate([design.T @ pull, pull])
        self._weights = self._covariance @ pull
        self.evidence = float(pull @ self._weights - np.log(self._prior).sum()) / 2 - np.log(factor.diagonal()).sum()
        """The log marginal likelihood, less what depends only on the variances of tasks and noise."""

        self.mean: Floats = centre + self._features @ self._weights[:shared]
        self.mean[:played] += self._weights[shared:]
        self.task_effects: Floats = np.bincount(seen.tasks, seen.values - self.mean[seen.configs]) * self._task_weights

    def covariance(self, index: int) -> Floats:
        """Of every configuration's mean with that of one which was played."""
        shared = self._shared
        column = self._covariance[:, :shared] @ self._features[index] + self._covariance[:, shared + index]
        result: Floats = self._features @ column[:shared]
        result[: self._played] += column[shared:]
        return result

    def variance(self) -> Floats:
        shared, played, features = self._shared, self._played, self._features
        result: Floats = ((features @ self._covariance[:shared, :shared]) * features).sum(axis=1)
        result[:played] += 2 * (self._covariance[shared:, :shared] * features[:played]).sum(axis=1)
        result[:played] += self._covariance.diagonal()[shared:]
        result[played:] += self.variances.config
        return result

    def learned(self, guess: Variances) -> Variances:
        """One step of MacKay's update towards the variances that best explain the episodes, held near `guess`."""
        seen, starts = self._seen, np.cumsum([0, 1, *self._sizes])
        determined = np.add.reduceat(1 - self._covariance.diagonal() / self._prior, starts)
        squares = np.add.reduceat(self._weights**2, starts)
        guessed = np.append(guess.groups, guess.config)
        effects = (squares[1:] + _PRIOR_WEIGHT * guessed) / (determined[1:] + _PRIOR_WEIGHT)
        tasks_determined = self._per_task @ self._task_weights
        task = (self.task_effects @ self.task_effects + _PRIOR_WEIGHT * guess.task) / (tasks_determined + _PRIOR_WEIGHT)
        residuals = seen.values - self.mean[seen.configs] - self.task_effects[seen.tasks]
        freedom = max(len(residuals) - determined.sum() - tasks_determined, 0)
        noise = (residuals @ residuals + _PRIOR_WEIGHT * guess.noise) / (freedom + _PRIOR_WEIGHT)
        return Variances(effects[:-1], float(effects[-1]), float(task), float(noise))
