"""Measures how often the choice's bound on regret holds, and how wide it is, on seeded, simulated teams.

python -m benchmarks.regret_simulation [--experiments N] [--tasks N]
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks.verdict_simulation import WORLDS, World, stop_early
from scrimmage.analysis.stats.score_table import Row
from scrimmage.analysis.stats.verdict import verdict

FIELDS: dict[str, Sequence[float]] = {
    "six equal": [0] * 6,
    "six, 2 points apart": [0, 0.02, 0.04, 0.06, 0.08, 0.1],
    "six, one 20 ahead": [0] * 5 + [0.2],
    "six, three 30 behind": [0, 0, 0, 0.3, 0.3, 0.35],
    "two, 15 points apart": [0, 0.15],
}
"""How far each team's true score is above the worst. The worse a team, the cheaper, which tempts the choice most."""


@dataclass(frozen=True)
class Bounds:
    """The share of experiments in which the bound was at least the true regret, and its mean."""

    held: float
    mean: float
    held_after_stopping: float
    mean_after_stopping: float


def simulate(world: World, leads: Sequence[float], *, tasks: int, experiments: int) -> Bounds:
    rng = np.random.default_rng([tasks, len(leads)])
    names = [f"team{number}" for number in range(len(leads))]
    outcomes = []
    for _ in range(experiments):
        passed = rng.random((tasks, len(leads))) < world(rng, tasks, len(leads)) * (1 - max(leads)) + np.array(leads)
        rows: list[Row] = [
            {"team": name, "task": task, "trial": 0, "score": float(passed[task, number]), "cost": 1 + number}
            for task in range(tasks)
            for number, name in enumerate(names)
        ]
        outcome: list[float] = []
        for choice in (verdict(rows).choice, verdict(stop_early(rows, names), planned_tasks=tasks).choice):
            assert choice
            outcome += [choice.regret >= max(leads) - leads[names.index(choice.team)] - 1e-9, choice.regret]
        outcomes.append(outcome)
    return Bounds(*np.mean(outcomes, axis=0).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=200)
    parser.add_argument("--tasks", type=int, default=100)
    options = parser.parse_args()
    tasks, experiments = options.tasks, options.experiments
    print("tasks", "world", "teams", "held", "mean", "held, stopped", "mean, stopped", sep="\t")
    for world, field in product(("alike", "specialists", "skewed-5"), FIELDS):
        found = simulate(WORLDS[world], FIELDS[field], tasks=tasks, experiments=experiments)
        full, stopped = (found.held, found.mean), (found.held_after_stopping, found.mean_after_stopping)
        print(tasks, world, field, *(f"{held:.1%}\t{mean:.3f}" for held, mean in (full, stopped)), sep="\t", flush=True)


if __name__ == "__main__":
    main()
