"""pass^k: the chance that k trials of one task all succeed."""

from collections.abc import Iterable
from math import comb
from statistics import fmean

PASS = 1 - 1e-6
"""The least score that is a success, as in tau-bench."""


def pass_k(successes_and_trials: Iterable[tuple[int, int]]) -> dict[str, float]:
    """Takes a pair per task. Keyed "1" to "n", where n is the fewest trials that any task has."""
    tasks = list(successes_and_trials)
    fewest = min((trials for _, trials in tasks), default=0)
    return {str(k): fmean(chance_all_pass(k, *task) for task in tasks) for k in range(1, fewest + 1)}


def chance_all_pass(k: int, successes: int, trials: int) -> float:
    return comb(successes, k) / comb(trials, k)
