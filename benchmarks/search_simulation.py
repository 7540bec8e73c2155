"""On simulated teams whose true scores are known: does `search`'s bound on regret hold, and is its score honest?

python benchmarks/search_simulation.py [--seeds 100] [SCENARIO ...]
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from scrimmage import search
from scrimmage.analysis.stats.intervals import Floats

TASK_SHARE = 0.5
"""Of the variance behind a pass or a failure, how much is the task's, and so common to all teams."""


@dataclass(frozen=True)
class Scenario:
    teams: Callable[[np.random.Generator], tuple[Floats, Floats]]
    """True scores and mean costs, with an axis for each factor."""
    budget: float
    """In episodes of mean cost."""
    tasks: int = 100
    margin: float = 0.05


def flat(*scores: float) -> Callable[[np.random.Generator], tuple[Floats, Floats]]:
    return lambda random: (random.permutation(scores), random.lognormal(0, 0.5, len(scores)))


def six_agents(random: np.random.Generator) -> tuple[Floats, Floats]:
    """A model has a price and a general skill, and is better at some roles. Some roles matter more."""
    prices = random.lognormal(0, 1, 8)
    skill = 0.5 * np.log(prices) + random.normal(0, 0.85, 8)
    effects = random.exponential(0.1, (6, 1)) * (skill + random.normal(0, 0.7, (6, 8)))
    return ndtr(sum(np.ix_(*effects))), sum(np.ix_(*random.dirichlet(np.ones(6))[:, None] * prices))


SCENARIOS = {
    "six-tied": Scenario(flat(*[0.6] * 6), 600),
    "six-spread": Scenario(flat(0.4, 0.5, 0.55, 0.6, 0.65, 0.7), 600),
    "six-one-ahead": Scenario(flat(*[0.5] * 5, 0.6), 600),
    "six-spread-half": Scenario(flat(0.4, 0.5, 0.55, 0.6, 0.65, 0.7), 300),
    "six-spread-tenth": Scenario(flat(0.4, 0.5, 0.55, 0.6, 0.65, 0.7), 60),
    "forty-tied": Scenario(flat(*[0.5] * 40), 400, margin=0),
    "forty-one-ahead": Scenario(flat(*[0.5] * 39, 0.7), 400, margin=0),
    "six-agents-eight-models": Scenario(six_agents, 1000, tasks=200, margin=0),
}


def one_search(scenario: Scenario, seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    scores, costs = scenario.teams(random)
    hardness = random.normal(0, TASK_SHARE**0.5, scenario.tasks)

    def play(config: dict[str, int], task: int) -> dict[str, float]:
        team = tuple(config.values())
        passed = hardness[task] + random.normal(0, (1 - TASK_SHARE) ** 0.5) < ndtri(scores[team])
        return {"score": passed, "cost": costs[team] * random.lognormal(-0.125, 0.5)}

    space = {f"factor{axis}": range(size) for axis, size in enumerate(scores.shape)}
    budget, started = scenario.budget * costs.mean(), time.process_time()
    found = search(space, range(scenario.tasks), play, budget=budget, margin=scenario.margin, seed=seed)
    cpu = (time.process_time() - started) / found.episodes
    assert found.choice and found.regret is not None and found.score is not None
    true = scores[tuple(found.choice.values())]
    # Easy tasks raise every team's score alike, which is noise and not flattery.
    on_these_tasks = ndtr((ndtri(true) - hardness) / (1 - TASK_SHARE) ** 0.5).mean()
    lost, error = scores.max() - true, found.score - on_these_tasks
    return [scores.size, lost <= found.regret, found.regret, lost, error, found.spent / budget, cpu]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--seeds", type=int, default=100)
    arguments = parser.parse_args()
    print("| Scenario | Teams | Bound holds | Mean bound | Points lost | Score's error | Most spent | CPU ms |")
    for name in arguments.scenarios:
        runs = np.array([one_search(SCENARIOS[name], seed) for seed in range(arguments.seeds)])
        teams, holds, bound, lost, error, _, cpu = runs.mean(axis=0)
        figures = f"{holds:.0%} | {bound:.2f} | {100 * lost:.1f} | {100 * error:+.1f} | {runs[:, 5].max():.0%}"
        print(f"| {name} | {teams:,.0f} | {figures} | {1000 * cpu:.1f} |", flush=True)


if __name__ == "__main__":
    main()
