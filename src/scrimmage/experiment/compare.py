"""`compare`: check, play, store, judge and report."""

import re
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from scrimmage.analysis.audit import do_nothing_scores
from scrimmage.analysis.comparison import Comparison, Plan, read_comparison, score_rows
from scrimmage.analysis.stats.gate import regressions
from scrimmage.core.prompt import digest
from scrimmage.experiment import fingerprint
from scrimmage.experiment.experiment_file import with_file
from scrimmage.experiment.origin import Origin
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.schedule import Schedule, StoppingSchedule
from scrimmage.experiment.settings import Experiment
from scrimmage.harness.record import Summary
from scrimmage.harness.store import Store
from scrimmage.harness.sweep import PlayEpisode, sweep
from scrimmage.models.policy import POLICY
from scrimmage.report.html import write_report
from scrimmage.report.progress import SweepDisplay
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import run_to_end

DEFAULT_CONCURRENCY = 8


def compare(suite: Any = None, **settings: Any) -> Comparison:
    """Run teams on a suite's tasks and say which wins. Each flag of `scrimmage compare` is a keyword here.

    Args:
        suite: A built-in suite's name, a task file, an experiment file, a `Suite`, or a list of `Task`.
        **settings: Such as `agents`, `teams`, `model`, `distractors`, `tasks`, `trials` and `out`.
    """
    prepared = PreparedExperiment(Experiment.of(with_file({"suite": suite, **settings})))
    experiment = prepared.experiment
    _check_teams(prepared)
    baseline = _baseline(experiment.gate, prepared) if experiment.gate else []
    folder = Path(experiment.out).expanduser() if experiment.out else _default_folder(prepared)
    stopped, remaining = run_to_end(_play(prepared, folder))
    with Store(folder) as store:
        whole = read_comparison(store)
        asked_for_all = all(prepared.includes(episode.key) for episode in whole.episodes)
        asked = whole if asked_for_all else read_comparison(store, only=lambda episode: prepared.includes(episode.key))
    write_report(whole)
    if not asked_for_all:
        asked.notes.insert(0, f"{folder} holds more episodes than these. report.html shows them all.")
    can_gate = baseline and any(cell.scored for cell in asked.cells)
    worse = regressions(baseline, score_rows(asked.episodes)) if can_gate else []
    if can_gate and not worse:
        asked.notes.append(f"The gate is met: no team scores significantly less than in {experiment.gate}.")
    return replace(asked, stopped=stopped, remaining=remaining, regressions=worse)


async def _play(prepared: PreparedExperiment, folder: Path) -> tuple[str, int]:
    """Why the sweep stopped short, and how many episodes are left."""
    experiment = prepared.experiment
    POLICY.set(prepared.policy)
    display = SweepDisplay(quiet=not experiment.progress)
    checked = not folder.exists()
    if checked:  # So that a mistake leaves no folder behind.
        await _check_models(prepared)
    with Store(folder, write=True) as store:
        current = _agreed_facts(prepared, store)
        schedule = (StoppingSchedule if experiment.stop_early else Schedule)(prepared, store)
        remaining = schedule.remaining()
        if remaining and not checked:
            await _check_models(prepared)
        plan = await _plan(prepared, store)
        store.save_settings({"facts": current, "plan": plan, "origin": Origin.of(prepared)})
        total = len(prepared.tasks) * experiment.trials * len(prepared.configs)
        display.announce(
            plan, folder, total=total, remaining=remaining, tasks=(len(prepared.tasks), len(prepared.suite.tasks))
        )
        if not remaining:
            return "", 0

        def on_episode(summary: Summary) -> None:
            schedule.ended(summary.key)
            display.advance(summary)

        async with _executor(prepared) as player:
            with display:
                stopped = await sweep(
                    iter(schedule),
                    player,
                    store,
                    concurrency=_concurrency(prepared),
                    max_cost=experiment.max_cost,
                    on_episode=on_episode,
                )
        return stopped, schedule.remaining()


def _check_teams(prepared: PreparedExperiment) -> None:
    suite = prepared.suite
    if suite.single and prepared.levels != [0]:
        raise InputError(f"Distractors cannot join the sides of {suite.name}. Leave out --distractors.")
    for config in prepared.configs.values():
        suite.seated(config.team, suite.tasks[0])


async def _check_models(prepared: PreparedExperiment) -> None:
    experiment = prepared.experiment
    models = list(dict.fromkeys(model for group in prepared.models_in_use().values() for model in group))
    # A foreign agent's models are not known until it calls them.
    has_foreign = any(member.opaque for config in prepared.configs.values() for member in config.team.walk())
    for name in () if has_foreign else prepared.policy.prices:
        if name not in {model.name for model in models}:
            raise InputError(f"A price is given for {name}, which is not in use: {', '.join(m.name for m in models)}.")
    for model in models:
        if experiment.max_cost is not None and not await model.is_priced():
            raise InputError(
                f"--max-cost cannot be kept, as the price of {model.name} is unknown. "
                f"Give it in dollars per million tokens: --price {model.name}=INPUT,OUTPUT"
            )
        if (experiment.workers or experiment.cluster) and model.name.partition(":")[0] == "local":
            raise InputError("The embedded model already uses every core. Leave out --workers and --cluster.")
    for model in models:
        await model.check()


def _agreed_facts(prepared: PreparedExperiment, store: Store) -> fingerprint.Fingerprint:
    stored: fingerprint.Fingerprint = (store.setting("facts") or {}) if store.has_finished_episodes() else {}
    current = fingerprint.full_fingerprint(prepared)
    if changed := fingerprint.differences(stored, current):
        more = f", and {len(changed) - 3} more" if len(changed) > 3 else ""
        raise InputError(
            f"{store.folder} holds a sweep run under other terms. Changed: {'; '.join(changed[:3])}{more}.\n"
            "Undo that to resume it, or give another --out."
        )
    return stored | current


async def _plan(prepared: PreparedExperiment, store: Store) -> Plan:
    experiment = prepared.experiment
    earlier = Plan.of(store) if store.has_finished_episodes() else Plan()
    models = {role: dict.fromkeys(model.name for model in group) for role, group in prepared.models_in_use().items()}
    setup = {role: ", ".join(names) for role, names in models.items()} | dict(prepared.suite.notes)
    setup["model"] = setup["model"] or "the agents' own"
    if earlier.setup.get("model") and models["model"]:  # Teams that were played earlier may have had other models.
        setup["model"] = ", ".join(dict.fromkeys(earlier.setup["model"].split(", ")) | models["model"])
    if experiment.last_turn:
        setup["last turn"] = "given after a suspected simulator fault, which is not the benchmark's rule"
    unaudited = [task for task in prepared.tasks if experiment.floor and str(task.id) not in earlier.do_nothing]
    tasks = [task.id for task in prepared.tasks]
    return Plan(
        suite=prepared.suite.name,
        setup=earlier.setup | setup | {"seed": str(experiment.seed)},
        teams=list(dict.fromkeys([*earlier.teams, *(spec.label for spec in prepared.team_specs)])),
        tasks=tasks if experiment.stop_early else list(dict.fromkeys([*earlier.tasks, *tasks])),
        do_nothing=earlier.do_nothing | await do_nothing_scores(prepared.suite, unaudited),
        margin=experiment.margin,
        stop_early=experiment.stop_early,
        tiny_model=earlier.tiny_model or "local" in models["model"],
    )


def _executor(prepared: PreparedExperiment) -> AbstractAsyncContextManager[PlayEpisode]:
    experiment = prepared.experiment
    if experiment.cluster:
        from scrimmage.harness.executors.cluster import dask_cluster

        return dask_cluster(prepared.for_workers(), experiment.cluster)
    if experiment.workers:
        from scrimmage.harness.executors.processes import process_pool

        return process_pool(prepared.for_workers(), experiment.workers)
    return nullcontext(prepared.play)


def _concurrency(prepared: PreparedExperiment) -> int:
    """A server with one slot gains nothing from episodes that queue for it, and loses its warm prompt."""
    slots = [model.concurrency for model in prepared.models_in_use()["model"] if model.concurrency]
    return prepared.experiment.concurrency or min(
        slots, default=DEFAULT_CONCURRENCY * (prepared.experiment.workers or 1)
    )


def _default_folder(prepared: PreparedExperiment) -> Path:
    """Named by its terms, so that the same command finds it again and a changed prompt starts another."""
    terms = msgspec.json.encode([fingerprint.shared_fingerprint(prepared), prepared.experiment.stop_early])
    name = re.sub(r"\W+", "-", prepared.suite.name).strip("-")[:60]
    return Path("runs", f"{name}-{digest(terms)[:8]}")


def _baseline(folder: Path | str, prepared: PreparedExperiment) -> list[dict[str, Any]]:
    with Store(folder) as store:
        episodes = store.summaries()
    tasks = {str(task.id) for task in prepared.tasks}
    if not any(
        e.score is not None and (e.team, e.distractors) in prepared.configs and str(e.task) in tasks for e in episodes
    ):
        raise InputError(
            f"The baseline {folder} has no scored task in common with this run. "
            "Run both with the same teams, distractors and tasks."
        )
    return score_rows(episodes)
