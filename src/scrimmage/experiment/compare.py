"""`compare`, `acompare` and `load`. Settings are prepared, their episodes played and stored, and the results read."""

import asyncio
from pathlib import Path
from typing import Any

from scrimmage.analysis.comparison import Comparison, read_comparison
from scrimmage.analysis.improvement import TUNING, ImprovementRecord
from scrimmage.analysis.search.plan import SearchPlan
from scrimmage.experiment.baseline import Baseline
from scrimmage.experiment.experiment_file import with_file
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.runner import Runner
from scrimmage.experiment.schedule import Schedule, StoppingSchedule
from scrimmage.experiment.settings import Experiment, keywords_of
from scrimmage.experiment.winner import with_winner
from scrimmage.harness.store import Store
from scrimmage.report.html import write_report
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import run_to_end


@keywords_of(Experiment)
def compare(suite: Any = None, **settings: Any) -> Comparison:
    """Run teams on a suite's tasks and say which wins. Each flag of `scrimmage compare` is a keyword here.

    Args:
        suite: A built-in suite's name, a task file, an experiment file, a `Suite`, or a list of `Task`.
        **settings: The fields of `Experiment`, such as `agents`, `teams`, `model`, `trials` and `out`.
    """
    runner, baseline = _prepare({"suite": suite, **settings})
    run_to_end(_play(runner))
    return _results(runner, baseline)


@keywords_of(Experiment)
async def acompare(suite: Any = None, **settings: Any) -> Comparison:
    """`compare` on your own event loop. Cancelling it keeps the finished episodes, and the same call resumes.

    Args:
        suite: As for `compare`.
        **settings: As for `compare`.
    """
    runner, baseline = await asyncio.to_thread(_prepare, {"suite": suite, **settings})
    await _play(runner)
    return await asyncio.to_thread(_results, runner, baseline)


def load(folder: Path | str, *, margin: float | None = None) -> Comparison:
    """The results in a folder that `compare` wrote. Nothing is played, run or written.

    Args:
        folder: The folder, or its `runs.sqlite`.
        margin: The largest gap in score that counts as equivalent. By default, the one that `compare` was given.
    """
    Experiment.of({"margin": margin})
    with Store(Path(folder).expanduser()) as store:
        return read_comparison(store, margin=margin)


def _prepare(settings: dict[str, Any]) -> tuple[Runner, Baseline | None]:
    prepared = PreparedExperiment(Experiment.of(with_file(settings)))
    runner, experiment = Runner(prepared), prepared.experiment
    if not experiment.gate:
        for name in (name for name, value in settings.items() if name.startswith("gate_") and value is not None):
            raise InputError(f"--{name.replace('_', '-')} is part of the gate. Give --gate BASELINE_DIR too.")
        return runner, None
    baseline = Baseline(experiment.gate, prepared)
    if not experiment.out:  # The default folder may be the baseline's.
        runner.folder = runner.folder.with_name(f"{runner.folder.name}-gated")
    baseline.clear(runner.folder)
    return runner, baseline


async def _play(runner: Runner) -> None:
    prepared, experiment = runner.prepared, runner.prepared.experiment
    async with runner:
        if SearchPlan.read(runner.store):
            raise InputError(f"{runner.folder} holds a search, and not a comparison. Give another --out.")
        if ImprovementRecord.read(runner.store) or runner.store.setting(TUNING):
            raise InputError(f"{runner.folder} holds an improvement, and not a comparison. Give another --out.")
        schedule = (StoppingSchedule if experiment.stop_early else Schedule)(prepared, runner.store)
        total = len(prepared.tasks) * experiment.trials * len(prepared.configs)
        sweep = await runner.start(total=total, remaining=schedule.remaining(), recount=schedule.remaining)
        schedule.on_change = runner.replan
        await sweep.play(schedule, schedule.ended)


def _results(runner: Runner, baseline: Baseline | None) -> Comparison:
    prepared = runner.prepared
    asked = load(runner.folder)
    is_whole = all(prepared.includes(episode.key) for episode in asked.episodes)
    if not is_whole:
        with Store(runner.folder) as store:
            asked = read_comparison(store, only=lambda episode: prepared.includes(episode.key))
        asked.notes.insert(0, f"{runner.folder} holds more episodes than these. report.html shows them all.")
    asked = with_winner(asked, prepared)
    if baseline:
        gate = baseline.judge(asked)
        with Store(runner.folder, write=True) as store:
            gate.save(store)
        asked = asked.with_gate(gate)
    write_report(asked if is_whole else load(runner.folder))
    return asked
