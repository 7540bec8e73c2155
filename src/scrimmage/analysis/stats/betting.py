"""Evidence that stays valid however often it is looked at.

A gambler stakes part of their wealth, task after task, on a team beating its rival. If it is no better, Ville's
inequality gives the wealth at most one chance in k of ever growing k-fold, whatever the distribution of scores.
"""

from math import log

import numpy as np

from scrimmage.analysis.stats.intervals import Floats

EARLY_SHARE = 0.5
"""The share of alpha spent on stopping early. The rest buys one sharper look, at the end of the planned tasks."""

_STAKES = np.array([0.9, 0.7, 0.5, 0.3, 0.15, 0.05])
# Bold gamblers start richer, since wide gaps are where stopping saves the most.
_STARTING_WEALTH = _STAKES / _STAKES.sum()
_BISECTIONS = 24


def log_gains(differences: Floats) -> Floats:
    """Each gambler's log gain on each task; the last axis is the gambler."""
    return np.asarray(np.log1p(np.multiply.outer(differences, _STAKES)))


def evidence(total_gains: Floats) -> Floats:
    """The log of the gamblers' joint wealth."""
    return np.asarray(np.logaddexp.reduce(total_gains + np.log(_STARTING_WEALTH), axis=-1))


def boundary(alpha: float) -> float:
    """The evidence that settles a pair which has `alpha` to spend in all, over both directions."""
    return log(2 / (EARLY_SHARE * alpha))


def first_win(differences: Floats, alpha: float) -> tuple[int, int] | None:
    """After how many tasks the pair was first settled, and the sign of the difference then."""
    wins = []
    for sign in (1, -1):
        settled = evidence(log_gains(sign * differences).cumsum(axis=0)) >= boundary(alpha)
        if settled.any():
            wins.append((int(settled.argmax()) + 1, sign))
    return min(wins, default=None)


def anytime_interval(differences: Floats, alpha: float) -> tuple[float, float]:
    """The mean differences that the gamblers have not got rich betting against."""
    return _lower_bound(differences, alpha), -_lower_bound(-differences, alpha)


def _lower_bound(differences: Floats, alpha: float) -> float:
    # The first candidate is exactly zero, so the bound is positive exactly when the stopping rule would fire.
    refuted, plausible = -1.0, 1.0
    for _ in range(_BISECTIONS):
        candidate = (refuted + plausible) / 2
        gains = log_gains((differences - candidate) / (1 + candidate))
        if evidence(gains.sum(axis=0)) >= boundary(alpha):
            refuted = candidate
        else:
            plausible = candidate
    return plausible if refuted > -1 else -1.0
