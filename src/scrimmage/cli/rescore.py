from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrimmage.cli import options
from scrimmage.util.errors import InputError

TAU_SUITES = ("tau-retail", "tau-airline")


def rescore(
    file: Annotated[Path, Argument(help="A tau-bench result file.")],
    suite: Annotated[str, Option(help="tau-retail or tau-airline.")],
    split: options.Split = None,
    as_json: options.AsJson = False,
) -> None:
    """Replay a tau-bench result file, and score it again."""
    from scrimmage.suites.tau.rescore import rescore as replay

    if suite not in TAU_SUITES:
        raise InputError.unknown("tau-bench suite", suite, TAU_SUITES)
    result = replay(file, suite.removeprefix("tau-"), split or "test")
    if as_json:
        return options.print_json(result)
    runs = result["runs"]
    changed = [run for run in runs if run["reward"] != run["recorded_reward"]]
    stale = [run for run in runs if run["differences"]]
    print(f"{len(runs)} runs. " + ", ".join(f"pass^{k} {value:.4f}" for k, value in result["pass_k"].items()))
    print(f"Rewards that differ from the recording: {len(changed)}")
    for run in changed:
        print(f"  task {run['task_id']}, trial {run['trial']}: {run['reward']}, recorded as {run['recorded_reward']}")
    differences = sum(len(run["differences"]) for run in stale)
    return print(
        f"Observations that differ: {differences}" + (f", in {len(stale)} runs. --json lists them." if stale else "")
    )
