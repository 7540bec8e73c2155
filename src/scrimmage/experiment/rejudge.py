"""`rejudge`: a copy of a folder in which another model is the judge."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec

from scrimmage.analysis.comparison import Comparison, Plan
from scrimmage.analysis.coordination.episode import with_findings
from scrimmage.core.events import ModelCall
from scrimmage.core.model import Model
from scrimmage.experiment import fingerprint
from scrimmage.experiment.compare import load
from scrimmage.experiment.origin import Origin
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.suite_choice import load_suite
from scrimmage.experiment.user_code import UserCode
from scrimmage.harness.assessment import JUDGE_FAILED, was_judged
from scrimmage.harness.reassessment import judge_again
from scrimmage.harness.record import Key, Record
from scrimmage.harness.store import Store
from scrimmage.harness.suite import Suite
from scrimmage.harness.sweep import DEFAULT_CONCURRENCY, Sweep
from scrimmage.report.html import write_report
from scrimmage.report.progress import SweepDisplay
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import run_to_end


def rejudge(
    folder: Path | str,
    *,
    judge_model: Model | str,
    out: Path | str,
    suite: Any = None,
    agents: Any = None,
    concurrency: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Judge a folder's episodes again, into `out`. No team plays, and the folder is only read.

    Args:
        folder: The results that `compare` wrote.
        judge_model: The new judge.
        out: The folder for the copy, with the new verdicts.
        suite: As for `compare`. Needed when the suite is your own code, or its task file has moved.
        agents: As for `compare`. Needed when that file holds scorers or metrics.
        concurrency: How many episodes are judged at once.
        progress: Show progress on standard error.
    """
    settings = Experiment(concurrency=concurrency, progress=progress, judge_model=judge_model, out=out)
    with Store(Path(folder).expanduser()) as source:
        target = Path(out).expanduser()
        if (target.parent if target.name == source.path.name else target).resolve() == source.folder.resolve():
            raise InputError("--out is the folder itself, whose verdicts would be lost. Give another.")
        summaries = source.summaries()
        judged = [summary.key for summary in summaries if was_judged(source.events(summary.key))]
        if not judged:
            raise InputError(f"No episode in {source.folder} was put to a judge, so there is nothing to judge again.")
        loaded = _suite_of(source, suite, agents, judged)
        stopped, remaining = run_to_end(_copy(source, judged, loaded, UserCode().model(judge_model), target, settings))
    comparison = load(target)
    write_report(comparison)
    before = {summary.key: summary.score for summary in summaries}
    changed = sum(episode.score != before.get(episode.key) for episode in comparison.episodes)
    comparison.notes.insert(
        0, f"The score changed in {changed} of the {len(judged) - remaining} episodes judged again."
    )
    return replace(comparison, stopped=stopped, remaining=remaining)


def _suite_of(source: Store, choice: Any, agents: Any, keys: list[Key]) -> Suite:
    suite = load_suite(Origin.read(source).experiment(choice, agents))
    played = {key.task for key in keys}
    tasks = [task for task in suite.tasks if task.id in played]
    changed = fingerprint.differences(
        source.setting(fingerprint.SETTING) or {}, fingerprint.scoring_fingerprint(suite, tasks)
    )
    changed += [f"task {task!r}" for task in played - {task.id for task in tasks}]
    if changed:
        raise InputError(
            f"{source.folder} was played on another version of {suite.name}. Changed: {'; '.join(changed[:3])}.\n"
            "Undo that, or name the right one with --suite and --agents."
        )
    return suite


async def _copy(
    source: Store, judged: list[Key], suite: Suite, model: Model, target: Path, settings: Experiment
) -> tuple[str, int]:
    """Why it stopped short, and how many episodes are left."""
    tasks, prompt = {task.id: task for task in suite.tasks}, cache(source.prompt)
    summaries = {summary.key: summary for summary in source.summaries()}

    def stored(key: Key) -> Record:
        events = source.events(key)
        names = {event.prompt for event in events if isinstance(event, ModelCall) and event.role != "judge"}
        return Record(msgspec.structs.replace(summaries[key], spent=0), events, {name: prompt(name) for name in names})

    async def again(key: Key) -> Record:
        return with_findings(await judge_again(suite, tasks[key.task], stored(key), model))

    await model.check()
    with Store(target, write=True) as store:
        plan = _copy_settings(source, store, model)
        for key in summaries.keys() - set(judged):
            store.save(stored(key))
        left = [key for key in judged if not _is_done(store, key)]
        display = SweepDisplay(quiet=not settings.progress)
        display.announce(plan, target, total=len(judged), remaining=len(left), tasks=(len(plan.tasks), len(tasks)))
        at_once, is_done = settings.concurrency or model.concurrency or DEFAULT_CONCURRENCY, partial(_is_done, store)
        with display:
            async with Sweep(
                again, store, concurrency=at_once, on_played=display.advance, is_finished=is_done
            ) as sweep:
                await sweep.play(left)
        return sweep.stopped, sum(not is_done(key) for key in left)


def _is_done(store: Store, key: Key) -> bool:
    summary = store.summary(key)
    return summary is not None and store.is_finished(key) and JUDGE_FAILED not in summary.flags


def _copy_settings(source: Store, store: Store, model: Model) -> Plan:
    entries = (source.setting(fingerprint.SETTING) or {}) | {
        fingerprint.JUDGE_MODEL: fingerprint.model_fingerprint(model, {})
    }
    copied = [str(source.folder.resolve()), entries[fingerprint.JUDGE_MODEL]]
    if store.has_finished_episodes() and store.setting("rejudged") != copied:
        raise InputError(f"{store.folder} holds other episodes, or another judge's. Give another --out.")
    plan = Plan.of(source)
    plan.setup["judge model"] = model.name
    origin = Origin.read(source)
    if played := origin.settings:
        played.judge_model, played.identities[fingerprint.JUDGE_MODEL] = model.name, model.identity()
    store.save_settings({fingerprint.SETTING: entries, "plan": plan, "origin": origin, "rejudged": copied})
    return plan
