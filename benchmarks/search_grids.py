"""How many points `search` loses to the best team of a full grid, beside uniform sampling and successive halving.

SCRIMMAGE_DATA=... OPENBLAS_NUM_THREADS=1 python benchmarks/search_grids.py [--seeds 20] [--shares 5,10,20] [GRID ...]

The real grids are AgentOpt's (Apache-2.0), in `grids/` under SCRIMMAGE_DATA. The others are derived from them.
"""

import argparse
import csv
import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scrimmage import search
from scrimmage.analysis.stats.intervals import Floats


@dataclass(frozen=True)
class Grid:
    teams: list[dict[str, str]]
    scores: Floats
    """By team and task. NaN where the cell is missing."""
    costs: Floats
    cap: float | None = None


def read(name: str) -> Grid:
    with (Path(os.environ["SCRIMMAGE_DATA"]) / "grids" / f"{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    teams, tasks = ({key: i for i, key in enumerate(dict.fromkeys(r[c] for r in rows))} for c in ("team", "task"))
    scores, costs = np.full((2, len(teams), len(tasks)), np.nan)
    for row in rows:
        cell = teams[row["team"]], tasks[row["task"]]
        scores[cell], costs[cell] = float(row["score"]), float(row["cost"])
    return Grid([dict(part.split("=") for part in team.split(" + ")) for team in teams], scores, costs)


def capped(grid: Grid) -> Grid:
    return replace(grid, cap=float(np.median(np.nanmean(grid.costs, axis=1))))


def with_gaps(grid: Grid) -> Grid:
    """Each team loses up to 40% of its cells, and every tenth team loses all."""
    random = np.random.default_rng(0)
    shares = np.where(np.arange(len(grid.teams)) % 10 == 5, 1, random.uniform(0, 0.4, len(grid.teams)))
    gaps = np.where(random.random(grid.scores.shape) < shares[:, None], np.nan, 0)
    return replace(grid, scores=grid.scores + gaps, costs=grid.costs + gaps)


def dearest_best(grid: Grid) -> Grid:
    """The dearest team takes the best team's scores, with failures turned to passes until it leads by 5 points."""
    scores, means = grid.scores.copy(), np.nanmean(grid.scores, axis=1)
    dearest, best = np.nanmean(grid.costs, axis=1).argmax(), means.argmax()
    scores[[dearest, best]] = scores[[best, dearest]]
    scores[dearest, np.isnan(grid.costs[dearest])] = np.nan
    scores[best, np.isnan(grid.costs[best])] = np.nan
    for task in np.random.default_rng(0).permutation(np.flatnonzero(scores[dearest] < 1)):
        if np.nanmean(scores[dearest]) < means.max() + 0.05:
            scores[dearest, task] = 1
    return replace(grid, scores=scores)


def by_search(grid: Grid, budget: float, seed: int) -> tuple[int, float]:
    rows = {tuple(team.values()): row for row, team in enumerate(grid.teams)}
    space = {factor: list(dict.fromkeys(team[factor] for team in grid.teams)) for factor in grid.teams[0]}

    def play(config: dict[str, str], task: int) -> dict[str, float] | None:
        cell = rows[tuple(config.values())], task
        return None if np.isnan(grid.scores[cell]) else {"score": grid.scores[cell], "cost": grid.costs[cell]}

    started = time.process_time()
    found = search(space, range(grid.scores.shape[1]), play, budget=budget, margin=0, max_task_cost=grid.cap, seed=seed)
    assert found.choice
    row = rows[tuple(found.choice.values())]
    SEARCHES.append(
        ((time.process_time() - started) / found.episodes, (found.score or 0) - np.nanmean(grid.scores[row]))
    )
    return row, found.spent


SEARCHES: list[tuple[float, float]] = []
"""Of each search, the CPU seconds an episode and the error of the reported score."""


def by_halving(grid: Grid, budget: float, seed: int, rounds: int | None = None) -> tuple[int, float]:
    """Each round gets an equal share of the money, plays its teams task by task, and keeps the better half."""
    random = np.random.default_rng(seed)
    order, alive = random.permutation(grid.scores.shape[1]), random.permutation(len(grid.teams))
    played, spent = np.zeros(len(alive), dtype=int), 0.0
    scores, costs = grid.scores[:, order], grid.costs[:, order]

    def rank(team: int) -> tuple[bool, float]:
        known = ~np.isnan(scores[team, : played[team]])
        if not known.any():
            return True, 1
        too_dear = grid.cap is not None and costs[team, : played[team]][known].mean() > grid.cap
        return bool(too_dear), -scores[team, : played[team]][known].mean()

    for rounds_left in range(rounds or math.ceil(math.log2(len(alive))), 0, -1):
        until = spent + (budget - spent) / rounds_left
        while spent < until and played[team := alive[played[alive].argmin()]] < len(order):
            spent += np.nan_to_num(costs[team, played[team]])
            played[team] += 1
        alive = np.array(sorted(alive, key=rank)[: math.ceil(len(alive) / 2)])
    return int(alive[0]), spent


METHODS: dict[str, Callable[[Grid, float, int], tuple[int, float]]] = {
    "uniform": lambda grid, budget, seed: by_halving(grid, budget, seed, rounds=1),
    "halving": by_halving,
    "search": by_search,
}
VARIANTS: dict[str, Callable[[Grid], Grid]] = {
    "": lambda grid: grid,
    "capped": capped,
    "gaps": with_gaps,
    "dearest": dearest_best,
}


def measure(grid: Grid, share: float, seeds: int) -> str:
    """A choice over the cap is counted apart, and loses as much as it falls short of the best eligible team."""
    known = np.maximum((~np.isnan(grid.scores)).sum(axis=1), 1)
    scores, costs = np.nansum(grid.scores, axis=1) / known, np.nansum(grid.costs, axis=1) / known
    eligible, budget = costs <= (grid.cap or np.inf) * (1 + 1e-9), share * np.nansum(grid.costs)
    columns = []
    SEARCHES.clear()
    for method in METHODS.values():
        teams, spent = zip(*(method(grid, budget, seed) for seed in range(seeds)), strict=True)
        lost, over = np.maximum(scores[eligible].max() - scores[list(teams)], 0), (~eligible[list(teams)]).sum()
        columns.append(f"{100 * lost.mean():.1f}" + (f" ({over} over the cap)" if over else ""))
    cpu, error = np.mean(SEARCHES, axis=0)
    return " | ".join([*columns, f"{max(spent) / budget:.1%}", f"{100 * error:+.1f}", f"{1000 * cpu:.2f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    every = [f"{name}-{variant}".strip("-") for variant in VARIANTS for name in ("bfcl", "hotpotqa")]
    parser.add_argument("grids", nargs="*", default=every)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--shares", default="5,10,20", help="Budgets, in percent of the full grid's price.")
    arguments = parser.parse_args()
    print("| Grid | Budget | Uniform | Halving | `search` | Most spent | Score's error | CPU ms an episode |")
    for label in arguments.grids:
        name, _, variant = label.partition("-")
        grid = VARIANTS[variant](read(name))
        for share in arguments.shares.split(","):
            print(f"| {label} | {share}% | {measure(grid, float(share) / 100, arguments.seeds)} |", flush=True)


if __name__ == "__main__":
    main()
