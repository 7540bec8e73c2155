import pkgutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrimmage.cli import options
from scrimmage.util.errors import InputError

TAU_SUITES = ("tau-retail", "tau-airline", "tau2-airline", "tau2-retail", "tau2-telecom")


def rescore(
    file: Annotated[Path, Argument(help="A result file of tau-bench or tau2-bench.")],
    suite: Annotated[str, Option(help=f"One of {', '.join(TAU_SUITES)}.")],
    split: options.Split = None,
    as_json: options.AsJson = False,
) -> None:
    """Replay a result file of tau-bench or tau2-bench, and score it again."""
    if suite not in TAU_SUITES:
        raise InputError.unknown("tau-bench suite", suite, TAU_SUITES)
    benchmark, _, domain = suite.partition("-")
    replay = pkgutil.resolve_name(f"scrimmage.suites.{benchmark}.rescore:rescore")
    result = replay(file, domain, split) if split else replay(file, domain)
    if as_json:
        return options.print_json(result)
    runs = result["runs"]
    changed = [run for run in runs if run["reward"] not in (None, run["recorded_reward"])]
    stale = [run for run in runs if run["differences"]]
    print(f"{len(runs)} runs. " + ", ".join(f"pass^{k} {value:.4f}" for k, value in result["pass_k"].items()))
    if result.get("crashed"):
        print(f"Runs that crashed, and are left out of pass^k: {result['crashed']}")
    if result.get("unjudged"):
        print(f"Passes that assume a satisfied judge, as the file holds no verdict: {result['unjudged']}")
    print(f"Rewards that differ from the recording: {len(changed)}")
    for run in changed:
        print(f"  task {run['task_id']}, trial {run['trial']}: {run['reward']}, recorded as {run['recorded_reward']}")
    differences = sum(len(run["differences"]) for run in stale)
    return print(
        f"Observations that differ: {differences}" + (f", in {len(stale)} runs. --json lists them." if stale else "")
    )
