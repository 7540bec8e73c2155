"""Measures the verdict's false alarms, power and savings on seeded, simulated teams.

python benchmarks/verdict_simulation.py [--experiments N] [power | WORLD ...]
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from scrimmage.analysis.stats.intervals import Floats
from scrimmage.analysis.stats.score_table import Row
from scrimmage.analysis.stats.stopping import StopRule
from scrimmage.analysis.stats.verdict import Verdict, verdict

World = Callable[[np.random.Generator, int, int], Floats]
"""Given the numbers of tasks and teams, draws each team's chance of passing each task."""


def alike(rng: np.random.Generator, tasks: int, teams: int) -> Floats:
    """Tasks vary in difficulty, in the same way for every team."""
    return rng.beta(2, 2, (tasks, 1)).repeat(teams, axis=1)


def specialists(rng: np.random.Generator, tasks: int, teams: int) -> Floats:
    """Each team always passes its own random half of the tasks."""
    return (rng.random((tasks, teams)) < 0.5).astype(float)


def skewed(rng: np.random.Generator, tasks: int, teams: int, *, rarity: float) -> Floats:
    """Every other team is perfect but for rare tasks that it always fails; the rest slip evenly, as often."""
    chances = np.full((tasks, teams), 1 - rarity)
    chances[:, ::2] = rng.random(chances[:, ::2].shape) >= rarity
    return chances


def unrelated(rng: np.random.Generator, tasks: int, teams: int) -> Floats:
    """A task's difficulty for one team says nothing of its difficulty for another."""
    return rng.beta(2, 2, (tasks, teams))


WORLDS: dict[str, World] = {
    "alike": alike,
    "unrelated": unrelated,
    "specialists": specialists,
    "skewed-5": partial(skewed, rarity=0.05),
    "skewed-15": partial(skewed, rarity=0.15),
}


@dataclass(frozen=True)
class Rates:
    """The shares of experiments with any `better` or `worse`, and the share of episodes that stopping saved."""

    full_run: float
    stopped: float
    stopped_but_judged_as_full: float
    saved: float


def simulate(world: World, *, tasks: int, trials: int, teams: int, gap: float = 0, experiments: int) -> Rates:
    """The first team is better than the others by `gap`, on average over tasks."""
    rng = np.random.default_rng([tasks, trials, teams])
    names = [f"team{number}" for number in range(teams)]
    outcomes = []
    for _ in range(experiments):
        chances = world(rng, tasks, teams) * (1 - gap)
        chances[:, 0] += gap
        # The verdict reads only the mean of a task's trials, so one row stands for them all.
        scores = (rng.binomial(trials, chances.clip(0, 1)) / trials).tolist()
        rows: list[Row] = [
            {"team": name, "task": task, "trial": 0, "score": score}
            for task in range(tasks)
            for name, score in zip(names, scores[task], strict=True)
        ]
        kept = stop_early(rows, names)
        full = _has_winner(verdict(rows))
        misjudged = full if len(kept) == len(rows) else _has_winner(verdict(kept))
        outcomes.append((full, _has_winner(verdict(kept, planned_tasks=tasks)), misjudged, 1 - len(kept) / len(rows)))
    return Rates(*np.mean(outcomes, axis=0).tolist())


def stop_early(rows: Sequence[Row], teams: Sequence[str]) -> list[Row]:
    rule = StopRule(teams, [0], len(rows) // len(teams))
    kept: list[Row] = []
    for start in range(0, len(rows), len(teams)):
        played = [row for row in rows[start : start + len(teams)] if (row["team"], 0) not in rule.dropped]
        kept += played
        rule.observe(0, {row["team"]: [row["score"]] for row in played})
        if rule.finished(0):
            break
    return kept


def _has_winner(result: Verdict) -> bool:
    return any(pair.verdict in ("better", "worse") for pair in result.pairs)


def _print_row(world: str, tasks: int, trials: int, teams: int, gap: float, experiments: int) -> None:
    rates = simulate(WORLDS[world], tasks=tasks, trials=trials, teams=teams, gap=gap, experiments=experiments)
    shares = (rates.full_run, rates.stopped, rates.stopped_but_judged_as_full, rates.saved)
    print(world, tasks, trials, teams, gap, *(f"{share:.1%}" for share in shares), sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*WORLDS, "power"], help=f"any of: {', '.join(WORLDS)}, power")
    parser.add_argument("--experiments", type=int, default=1000)
    options = parser.parse_args()
    if unknown := set(options.parts) - {*WORLDS, "power"}:
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    print("world", "tasks", "trials", "teams", "gap", "full", "stopped", "stopped, judged as full", "saved", sep="\t")
    for part in options.parts:
        if part == "power":
            for world, gap in product(("alike", "unrelated"), (0.1, 0.15, 0.2)):
                _print_row(world, 100, 4, 2, gap, options.experiments)
        else:
            for tasks, trials, teams in product((20, 60, 200), (1, 8), (2, 6)):
                _print_row(part, tasks, trials, teams, 0, options.experiments)


if __name__ == "__main__":
    main()
