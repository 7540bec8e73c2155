"""Finding the reply after which an episode was lost, from reruns that pass or fail by chance.

A rerun "from k" keeps the episode's first k replies and draws the rest afresh. If reply c lost the episode, reruns from
c or earlier pass at some good rate, and later ones rarely. Both rates are unknown, so the belief is over c and the two
rates together, beside the case that no rerun can pass.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

GOOD_RATES = {0.15: 0.08, 0.35: 0.2, 0.6: 0.32, 0.9: 0.4}
RECOVERY_RATES = {0.003: 0.75, 0.1: 0.25}
"""The chances of a pass before and after the decisive reply, each with its prior."""
HOPELESS = 0.2
"""The prior that no rerun can pass."""
SUSPECTED = 3.0
"""How much likelier than any other the reply is that the log points to."""
ENOUGH = 0.97
"""The belief at which the search stops."""


class Bisection:
    """The belief about which of an episode's replies lost it."""

    def __init__(self, replies: int, suspect: int | None = None) -> None:
        rates = [(g, r, p * q) for g, p in GOOD_RATES.items() for r, q in RECOVERY_RATES.items() if g > 2 * r]
        self._good, self._recovery, prior = (np.array(column) for column in zip(*rates, strict=True))
        weights = np.where(np.arange(replies) == suspect, SUSPECTED, 1.0)
        self._belief = np.outer(weights / weights.sum(), prior / prior.sum()) * (1 - HOPELESS)
        self.hopeless = HOPELESS
        """The belief that no rerun can pass."""
        self.passes = 0

    @property
    def beliefs(self) -> list[float]:
        """For each reply, that it was the one."""
        return [float(each) for each in self._belief.sum(axis=1)]

    @property
    def is_settled(self) -> bool:
        return max(self.hopeless, *self.beliefs) >= ENOUGH

    def observe(self, start: int, passed: bool) -> None:
        is_in_time = (np.arange(len(self._belief)) >= start)[:, None]
        chance = np.where(is_in_time, self._good, self._recovery)
        belief, hopeless = self._belief * (chance if passed else 1 - chance), 0.0 if passed else self.hopeless
        total = belief.sum() + hopeless
        self._belief, self.hopeless = belief / total, float(hopeless / total)
        self.passes += passed

    def next_start(self, costs: Sequence[float], budget: float) -> int | None:
        """Of the reruns that fit the budget, the one that tells most for its cost. None if none tells anything."""
        belief, good, recovery = self._belief, self._good, self._recovery
        # How likely a rerun from each reply is to pass if the culprit is each reply: one figure if it starts in time.
        mass = belief.sum(axis=1)
        in_time, late = (belief @ rates / np.maximum(mass, 1e-300) for rates in (good, recovery))
        chance = _from_each_on(mass * in_time) + _before_each(mass * late)
        noise = _from_each_on(mass * _entropy(in_time)) + _before_each(mass * _entropy(late))
        gain, cost = _entropy(chance) - noise, np.array(costs)
        worth = np.where((cost <= budget) & (gain > 1e-4), gain / cost, 0)
        return int(worth.argmax()) if worth.any() else None


def _entropy(chance: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(entr(chance) + entr(1 - chance))


def _from_each_on(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return values[::-1].cumsum()[::-1]


def _before_each(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(values.cumsum() - values)
