"""`compare`: check, play, store, judge and report."""

import re
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from scrimmage.analysis.audit import do_nothing_scores
from scrimmage.analysis.comparison import Comparison, Plan, read_comparison, score_rows
from scrimmage.analysis.gate import regressions
from scrimmage.core.errors import InputError
from scrimmage.core.loops import run_to_end
from scrimmage.core.prompt import digest
from scrimmage.experiment import facts
from scrimmage.experiment.arena import Arena
from scrimmage.experiment.experiment_file import with_file
from scrimmage.experiment.origin import Origin
from scrimmage.experiment.schedule import Schedule, StoppingSchedule
from scrimmage.experiment.settings import Experiment
from scrimmage.harness.record import Summary
from scrimmage.harness.store import Store
from scrimmage.harness.sweep import Player, sweep
from scrimmage.models.policy import POLICY
from scrimmage.report.html import write_report
from scrimmage.report.progress import SweepDisplay

DEFAULT_CONCURRENCY = 8


def compare(suite: Any = None, **settings: Any) -> Comparison:
    """Run teams on a suite's tasks and say which wins. Each flag of `scrimmage compare` is a keyword here.

    Args:
        suite: A built-in suite's name, a task file, an experiment file, a `Suite`, or a list of `Task`.
        **settings: Such as `agents`, `teams`, `model`, `distractors`, `tasks`, `trials` and `out`.
    """
    arena = Arena(Experiment.of(with_file({"suite": suite, **settings})))
    experiment = arena.experiment
    _check_teams(arena)
    baseline = _baseline(experiment.gate, arena) if experiment.gate else []
    folder = Path(experiment.out).expanduser() if experiment.out else _default_folder(arena)
    stopped, remaining = run_to_end(_play(arena, folder))
    with Store(folder) as store:
        whole = read_comparison(store)
        asked_for_all = all(arena.includes(episode.key) for episode in whole.episodes)
        asked = whole if asked_for_all else read_comparison(store, only=lambda episode: arena.includes(episode.key))
    write_report(whole)
    if not asked_for_all:
        asked.notes.insert(0, f"{folder} holds more episodes than these. report.html shows them all.")
    can_gate = baseline and any(cell.scored for cell in asked.cells)
    worse = regressions(baseline, score_rows(asked.episodes)) if can_gate else []
    if can_gate and not worse:
        asked.notes.append(f"The gate is met: no team scores significantly less than in {experiment.gate}.")
    return replace(asked, stopped=stopped, remaining=remaining, regressions=worse)


async def _play(arena: Arena, folder: Path) -> tuple[str, int]:
    """Why the sweep stopped short, and how many episodes are left."""
    experiment = arena.experiment
    POLICY.set(arena.policy)
    display = SweepDisplay(quiet=not experiment.progress)
    checked = not folder.exists()
    if checked:  # So that a mistake leaves no folder behind.
        await _check_models(arena)
    with Store(folder, write=True) as store:
        current = _agreed_facts(arena, store)
        schedule = (StoppingSchedule if experiment.stop_early else Schedule)(arena, store)
        remaining = schedule.remaining()
        if remaining and not checked:
            await _check_models(arena)
        plan = await _plan(arena, store)
        store.save_settings({"facts": current, "plan": plan, "origin": Origin.of(arena)})
        total = len(arena.tasks) * experiment.trials * len(arena.contenders)
        display.announce(
            plan, folder, total=total, remaining=remaining, tasks=(len(arena.tasks), len(arena.suite.tasks))
        )
        if not remaining:
            return "", 0

        def on_episode(summary: Summary) -> None:
            schedule.ended(summary.key)
            display.advance(summary)

        async with _executor(arena) as player:
            with display:
                stopped = await sweep(
                    iter(schedule),
                    player,
                    store,
                    concurrency=_concurrency(arena),
                    max_cost=experiment.max_cost,
                    on_episode=on_episode,
                )
        return stopped, schedule.remaining()


def _check_teams(arena: Arena) -> None:
    suite = arena.suite
    if suite.single and arena.levels != [0]:
        raise InputError(f"Distractors cannot join the sides of {suite.name}. Leave out --distractors.")
    for contender in arena.contenders.values():
        suite.seated(contender.team, suite.tasks[0])


async def _check_models(arena: Arena) -> None:
    experiment = arena.experiment
    models = list(dict.fromkeys(model for group in arena.models_in_use().values() for model in group))
    # A foreign agent's models are not known until it calls them.
    has_foreign = any(member.opaque for contender in arena.contenders.values() for member in contender.team.walk())
    for name in () if has_foreign else arena.policy.prices:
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


def _agreed_facts(arena: Arena, store: Store) -> facts.Facts:
    stored: facts.Facts = (store.setting("facts") or {}) if store.has_finished_episodes() else {}
    current = facts.all_facts(arena)
    if changed := facts.differences(stored, current):
        more = f", and {len(changed) - 3} more" if len(changed) > 3 else ""
        raise InputError(
            f"{store.folder} holds a sweep run under other terms. Changed: {'; '.join(changed[:3])}{more}.\n"
            "Undo that to resume it, or give another --out."
        )
    return stored | current


async def _plan(arena: Arena, store: Store) -> Plan:
    experiment = arena.experiment
    earlier = Plan.of(store) if store.has_finished_episodes() else Plan()
    models = {role: dict.fromkeys(model.name for model in group) for role, group in arena.models_in_use().items()}
    setup = {role: ", ".join(names) for role, names in models.items()} | dict(arena.suite.notes)
    setup["model"] = setup["model"] or "the agents' own"
    if earlier.setup.get("model") and models["model"]:  # Teams that were played earlier may have had other models.
        setup["model"] = ", ".join(dict.fromkeys(earlier.setup["model"].split(", ")) | models["model"])
    if experiment.last_turn:
        setup["last turn"] = "given after a suspected simulator fault, which is not the benchmark's rule"
    unaudited = [task for task in arena.tasks if experiment.floor and str(task.id) not in earlier.do_nothing]
    tasks = [task.id for task in arena.tasks]
    return Plan(
        suite=arena.suite.name,
        setup=earlier.setup | setup | {"seed": str(experiment.seed)},
        teams=list(dict.fromkeys([*earlier.teams, *(entrant.label for entrant in arena.entrants)])),
        tasks=tasks if experiment.stop_early else list(dict.fromkeys([*earlier.tasks, *tasks])),
        do_nothing=earlier.do_nothing | await do_nothing_scores(arena.suite, unaudited),
        margin=experiment.margin,
        stop_early=experiment.stop_early,
        tiny_model=earlier.tiny_model or "local" in models["model"],
    )


def _executor(arena: Arena) -> AbstractAsyncContextManager[Player]:
    experiment = arena.experiment
    if experiment.cluster:
        from scrimmage.harness.executors.cluster import dask_cluster

        return dask_cluster(arena.for_workers(), experiment.cluster)
    if experiment.workers:
        from scrimmage.harness.executors.processes import process_pool

        return process_pool(arena.for_workers(), experiment.workers)
    return nullcontext(arena.play)


def _concurrency(arena: Arena) -> int:
    """A server with one slot gains nothing from episodes that queue for it, and loses its warm prompt."""
    slots = [model.concurrency for model in arena.models_in_use()["model"] if model.concurrency]
    return arena.experiment.concurrency or min(slots, default=DEFAULT_CONCURRENCY * (arena.experiment.workers or 1))


def _default_folder(arena: Arena) -> Path:
    """Named by its terms, so that the same command finds it again and a changed prompt starts another."""
    terms = msgspec.json.encode([facts.shared_facts(arena), arena.experiment.stop_early])
    name = re.sub(r"\W+", "-", arena.suite.name).strip("-")[:60]
    return Path("runs", f"{name}-{digest(terms)[:8]}")


def _baseline(folder: Path | str, arena: Arena) -> list[dict[str, Any]]:
    with Store(folder) as store:
        episodes = store.summaries()
    tasks = {str(task.id) for task in arena.tasks}
    if not any(
        e.score is not None and (e.team, e.distractors) in arena.contenders and str(e.task) in tasks for e in episodes
    ):
        raise InputError(
            f"The baseline {folder} has no scored task in common with this run. "
            "Run both with the same teams, distractors and tasks."
        )
    return score_rows(episodes)
