"""Blind baselines: how often a rule that reads nothing gives a rater's label, and how far a judge is ahead of it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from scrimmage.analysis.calibration.labels import Guess, Item, Label
from scrimmage.analysis.stats.intervals import Floats

COMMONEST = "the commonest label"


def blame_guesses(steps: Sequence[tuple[int, str]]) -> dict[str, dict[str, Guess]]:
    """Ways to name an agent and a step from who spoke when, without reading a word."""
    if not steps:
        return {}
    agents = Counter(agent for _, agent in steps)
    busiest = agents.most_common(1)[0][0]
    picks = {
        "the first speaker": steps[0],
        "the last speaker": steps[-1],
        "the busiest speaker": next(step for step in steps if step[1] == busiest),
    }
    guesses: dict[str, dict[str, Guess]] = {
        name: {"agent": [agent], "step": [float(step)]} for name, (step, agent) in picks.items()
    }
    return guesses | {"a random choice": {"agent": list(agents), "step": [float(step) for step, _ in steps]}}


def baseline_hits(items: Sequence[Item], rater: str, aspect: str, compared: Sequence[bool]) -> dict[str, Floats]:
    """By baseline, the chance that it gives the rater's label to each item. NaN where there is none to compare."""
    labels = (item.labels.get(rater, {}).get(aspect) for item in items)
    given = [label if is_compared else None for label, is_compared in zip(labels, compared, strict=True)]
    counts = Counter(label for label in given if label is not None)
    if not counts:
        return {}
    names = dict.fromkeys(name for item in items for name in item.guesses)
    guesses = {name: [item.guesses.get(name, {}).get(aspect, ()) for item in items] for name in names}
    guesses[COMMONEST] = [[counts.most_common(1)[0][0]]] * len(items)
    return {name: np.array(list(map(_chance, each, given))) for name, each in guesses.items()}


def _chance(guess: Guess, label: Label | None) -> float:
    return np.nan if label is None else (label in guess) / max(len(guess), 1)
