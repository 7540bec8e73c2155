"""What more episodes of each configuration are worth: the expected improvement of the choice, for their cost."""

import numpy as np
from scipy.special import ndtr

from scrimmage.analysis.search.beliefs import Beliefs, Estimate
from scrimmage.analysis.stats.intervals import Floats

NEGLIGIBLE = 1e-6
"""An expected improvement in score that is not worth any money."""
_LOOK_AHEAD = 3.0 ** np.arange(9)[:, None]
"""One episode seldom changes a choice, so runs of these lengths are valued, and the best rate counts."""
_HOPELESS = 0.04
"""The chance of a score below which a configuration that never gave one is left alone: about five tries."""
_BREACH = 0.25
"""The loss in score that choosing a team over its cap on cost is taken to equal."""


def worth(beliefs: Beliefs, money: float) -> Floats:
    """Zero where nothing that `money` could buy would change the choice.

    Dividing by the whole cost spends the budget on ranking cheap teams, and leaves too little to test a dear one.
    """
    gain = gains(beliefs, money)
    rates = np.where(gain > NEGLIGIBLE, gain, 0) / _runs(beliefs, money)
    return np.asarray(rates.max(axis=0) / np.sqrt(beliefs.episode_cost))


def gains(beliefs: Beliefs, money: float) -> Floats:
    """The expected improvement in the choice's score, with a row for each length of run."""
    runs, left = _runs(beliefs, money), beliefs.goal.turns - beliefs.attempted
    gain = _from_scores(beliefs, runs, left) if beliefs.eligible.any() else np.zeros(runs.shape)
    if beliefs.goal.max_task_cost is not None or not beliefs.eligible.any():
        gain += _from_costs(beliefs, runs, left)
    return np.asarray(gain * chance_of_a_score(beliefs) * (left > 0))


def _runs(beliefs: Beliefs, money: float) -> Floats:
    most = np.minimum(beliefs.goal.turns - beliefs.attempted, np.floor(money / beliefs.episode_cost))
    return np.asarray(np.maximum(np.minimum(_LOOK_AHEAD, most), 1))


def _from_scores(beliefs: Beliefs, runs: Floats, left: Floats) -> Floats:
    """The knowledge gradient of each configuration's open question, which either side's episodes help to answer.

    A cheaper one becomes the choice if it is within the margin of the leader. Any other unseats the choice by beating
    it by more than the margin.
    """
    score, margin, choice = beliefs.score, beliefs.goal.margin, beliefs.choice
    cheaper = beliefs.log_cost.mean < beliefs.log_cost.mean[choice] - 1e-9
    # A slow episode or two do not settle a 95th percentile.
    allowed = beliefs.within_cap * np.where(beliefs.too_slow, 0.5**beliefs.scored, 1)
    own, spread = _response(score, runs, left)
    gain = np.zeros(runs.shape)
    for opponent, rivals, handicap in ((beliefs.leader, cheaper, margin), (choice, ~cheaper, -margin)):
        weight = allowed * rivals
        weight[opponent] = 0
        gap = np.abs(score.mean + handicap - score.mean[opponent])
        shared = beliefs.score_effects.covariance(opponent)
        gain += weight * _improvement(gap, np.abs(own - score.unplayed[opponent] * shared) / spread)
        shift = np.abs(own[opponent] - score.unplayed * shared) / spread[:, [opponent]]
        gain[:, opponent] += (weight * _improvement(gap, shift)).max(axis=1)
    return gain


def _from_costs(beliefs: Beliefs, runs: Floats, left: Floats) -> Floats:
    """The chance that a configuration crosses the cap on cost, times what that would change."""
    score, cap = beliefs.score, beliefs.goal.max_task_cost
    if not beliefs.eligible.any():
        return np.asarray(beliefs.within_cap * np.where(beliefs.too_slow, 0.5**beliefs.scored, 1) * np.ones(runs.shape))
    own, spread = _response(beliefs.log_cost, runs, left)
    distance = np.abs(beliefs.log_cost.mean - np.log(cap or 1e-300))
    lead = np.maximum(score.mean - score.mean[beliefs.choice] - beliefs.goal.margin, 0)
    stake = np.where(beliefs.eligible | beliefs.too_slow, 0, lead)
    stake[[beliefs.choice, beliefs.leader]] = _BREACH
    return np.asarray(stake * ndtr(-distance * spread / np.maximum(own, 1e-12)))


def _response(estimate: Estimate, runs: Floats, left: Floats) -> tuple[Floats, Floats]:
    """The covariance of a run's mean with the mean over all tasks, and the standard deviation of the run's mean."""
    covariance = estimate.unplayed * (estimate.variance + estimate.noise / np.maximum(left, 1))
    return covariance, np.sqrt(estimate.variance + estimate.noise / runs)


def _improvement(gap: Floats, spread: Floats) -> Floats:
    """How far past `gap` a normal variable with this spread is expected to go."""
    z = np.minimum(gap / np.maximum(spread, 1e-12), 30)
    return np.asarray(spread * (np.exp(-z * z / 2) / np.sqrt(2 * np.pi) - z * ndtr(-z)))


def chance_of_a_score(beliefs: Beliefs) -> Floats:
    """Keeps the search away from a configuration, or a level such as a model that is down, that gives no results."""
    by_level = (beliefs.scored @ beliefs.levels + 1) / (beliefs.attempted @ beliefs.levels + 1)
    prior = np.where(beliefs.levels > 0, by_level, 1).min(axis=1)
    chance = (beliefs.scored + prior) / (beliefs.attempted + 1)
    return np.where((beliefs.scored == 0) & (chance < _HOPELESS), 0, chance)
