"""Every built-in suite's floor, as a table, with the CPU time that `compare` spends on it before it starts.

python -m benchmarks.floors [SUITE ...]
"""

import asyncio
import sys
import time
from typing import Any

from scrimmage.analysis.floor import BlindResult, blind_results, floor_of
from scrimmage.analysis.plan import Plan
from scrimmage.experiment.floor import update_floor
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.suite_choice import load_suite
from scrimmage.harness.blind_policy import DO_NOTHING
from scrimmage.suites.catalog import SUITES

VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "helpdesk": {"--split linked": {"split": "linked"}},
    "mab-werewolf": {"--option mode=cycle": {"options": {"mode": "cycle"}}},
}


def row(title: str, experiment: Experiment) -> str:
    suite, plan = load_suite(experiment), Plan()
    started = time.process_time()
    asyncio.run(update_floor(plan, suite, suite.tasks))
    seconds = time.process_time() - started
    results = blind_results({DO_NOTHING: plan.do_nothing, **plan.blind}, [task.id for task in suite.tasks])
    policies = "; ".join(f"{name} {_figures(result)}" for name, result in results.items())
    return f"| `{title}` | {len(suite.tasks)} | {floor_of(results):.0%} | {policies} | {seconds:.1f} s |"


def _figures(result: BlindResult) -> str:
    unscored = f", {len(result.unscored)} unscored" if result.unscored else ""
    return f"{result.score or 0:.0%} ({len(result.passes)} passed{unscored})"


if __name__ == "__main__":
    for name in sys.argv[1:] or SUITES:
        for flags, settings in ({"": {}} | VARIANTS.get(name, {})).items():
            print(row(f"{name} {flags}".strip(), Experiment(suite=name, **settings)), flush=True)
