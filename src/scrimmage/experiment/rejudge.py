"""`rejudge`: a copy of a folder with its rule checks redone, and perhaps with another model as the judge."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec

from scrimmage.analysis.comparison import Comparison
from scrimmage.analysis.coordination.episode import with_findings
from scrimmage.analysis.plan import Plan
from scrimmage.core.addresses import USER
from scrimmage.core.events import Message, ModelCall
from scrimmage.core.model import Model
from scrimmage.experiment import fingerprint
from scrimmage.experiment.compare import load
from scrimmage.experiment.floor import update_floor
from scrimmage.experiment.origin import Origin
from scrimmage.experiment.recheck import hashes_besides_rules
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.suite_choice import load_suite
from scrimmage.experiment.user_code import UserCode
from scrimmage.harness.assessment import JUDGE_FAILED, was_judged
from scrimmage.harness.reassessment import NEEDS_JUDGE, NEEDS_PLAYING, check_again, judge_again
from scrimmage.harness.record import Key, Record, Summary
from scrimmage.harness.store import Store
from scrimmage.harness.suite import Suite
from scrimmage.harness.sweep import DEFAULT_CONCURRENCY, Sweep
from scrimmage.harness.task import Task
from scrimmage.report.html import write_report
from scrimmage.report.progress import SweepDisplay
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import run_to_end

_UNSCORED = {
    NEEDS_JUDGE: "no judge has seen them: {}. Give --judge-model, and another --out.",
    NEEDS_PLAYING: "a scorer needs what their logs lack: {}. `compare` on this folder plays them again.",
}


def rejudge(
    folder: Path | str,
    *,
    judge_model: Model | str | None = None,
    out: Path | str,
    suite: Any = None,
    agents: Any = None,
    concurrency: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Score a folder's episodes again from their logs, into `out`. No team plays, and the folder is only read.

    Args:
        folder: The results that `compare` wrote.
        judge_model: The new judge. Without one, only the tasks' rule checks are redone, and no model is called.
        out: The folder for the copy, with the new scores.
        suite: As for `compare`. Needed when the suite is your own code, or its task file has moved.
        agents: As for `compare`. Needed when that file holds scorers or metrics, or newly marks a tool as writing.
        concurrency: How many episodes are judged at once.
        progress: Show progress on standard error.
    """
    settings = Experiment(concurrency=concurrency, progress=progress, judge_model=judge_model, out=out)
    with Store(Path(folder).expanduser()) as source:
        target = Path(out).expanduser()
        if (target.parent if target.name == source.path.name else target).resolve() == source.folder.resolve():
            raise InputError("--out is the folder itself, whose verdicts would be lost. Give another.")
        copy = _Copy(source, load_suite(Origin.read(source).experiment(suite, agents)))
        model = UserCode().model(judge_model) if judge_model else None
        stopped, remaining = run_to_end(copy.write(target, model, settings))
    comparison = replace(load(target), stopped=stopped, remaining=remaining)
    comparison.notes[:0] = copy.notes(comparison.episodes)
    write_report(comparison)
    return comparison


class _Copy:
    """Making it refuses a suite that differs from the folder's in more than its tasks' rule checks."""

    def __init__(self, source: Store, suite: Suite) -> None:
        self._source, self._suite, self._prompt = source, suite, cache(source.prompt)
        self._summaries = {summary.key: summary for summary in source.summaries()}
        played = {key.task: key for key in self._summaries}
        self._tasks = {task.id: task for task in suite.tasks if task.id in played}
        self._stored: fingerprint.Fingerprint = source.setting(fingerprint.SETTING) or {}
        now = fingerprint.scoring_fingerprint(suite, self._tasks.values())
        changed = fingerprint.differences(self._stored, now)
        corrected = set(map(_task_named, changed))
        self._corrected = [task for task in self._tasks.values() if repr(task.id) in corrected]
        self._besides_rules, hashes = Origin.read(source).besides_rules, hashes_besides_rules(suite, self._corrected)
        changed = [name for name in changed if not _task_named(name)]
        changed += [f"task {task!r}" for task in played if task not in self._tasks]
        changed += [
            f"the input, rubric or data of task {task.id!r}"
            for task in self._corrected
            if not self._has_same_input(task, played[task.id], hashes)
        ]
        if changed:
            raise InputError(
                f"{source.folder} was played on another version of {suite.name}. Changed: {'; '.join(changed[:3])}.\n"
                "Undo that, or name the right one with --suite and --agents."
            )

    async def write(self, target: Path, model: Model | None, settings: Experiment) -> tuple[str, int]:
        """Why it stopped short, and how many episodes are left."""
        judged = {key for key in self._summaries if model and was_judged(self._source.events(key))}
        self._require_work(bool(judged), model)
        if model:
            await model.check()
        with Store(target, write=True) as store:
            plan = await self._copy_settings(store, model, SweepDisplay(quiet=not settings.progress))
            for key in [key for key in self._summaries if key not in judged]:
                record = await check_again(self._suite, self._tasks[key.task], self._record(key, with_judge=True))
                if model and record.summary.reason == NEEDS_JUDGE:
                    judged.add(key)
                else:
                    store.save(with_findings(record))
            keys = [key for key in self._summaries if key in judged]
            return await self._judge(keys, model, store, plan, settings) if model and keys else ("", 0)

    def notes(self, episodes: Sequence[Summary]) -> list[str]:
        before = {key: summary.score for key, summary in self._summaries.items()}
        changed = sum(episode.score != before.get(episode.key, episode.score) for episode in episodes)
        notes = [f"The score changed in {changed} of the {len(episodes)} episodes scored again."]
        if change := fingerprint.scoring_change(self._stored, self._suite):
            notes.append(f"The original {change}, so the rules as well as the judge may have changed a score.")
        for reason, text in _UNSCORED.items():
            if count := sum(episode.reason == reason for episode in episodes):
                notes.append(f"Episodes that now pass the rule checks, but are unscored as {text.format(count)}")
        if any(repr(task.id) not in self._besides_rules for task in self._corrected):
            notes.append(
                "Tasks have changed, and this older folder cannot tell how. Only their rule checks were redone: "
                "a changed instruction, rubric or data takes a new sweep."
            )
        return notes

    def _has_same_input(self, task: Task, key: Key, hashes: dict[str, str]) -> bool:
        if stored := self._besides_rules.get(repr(task.id)):
            return stored == hashes[repr(task.id)]
        events = self._source.events(key)  # A folder of version 0.1 has only its logs to tell by.
        said = tuple(event.text for event in events if isinstance(event, Message) and event.sender == USER)
        is_whole = self._summaries[key].status == "ok"
        return bool(task.instruction) or said == (task.messages if is_whole else task.messages[: len(said)])

    def _require_work(self, is_judged: bool, model: Model | None) -> None:
        has_rules = (task.has_rules or self._suite.writing_tools(task) for task in self._tasks.values())
        if not (is_judged or self._corrected or any(has_rules)):
            what = "no episode was put to a judge" if model else "no --judge-model is given"
            raise InputError(
                f"No task in {self._source.folder} has a rule check and {what}, so there is nothing to judge again."
            )

    def _record(self, key: Key, *, with_judge: bool) -> Record:
        events = self._source.events(key)
        names = {e.prompt for e in events if isinstance(e, ModelCall) and (with_judge or e.role != "judge")}
        summary = msgspec.structs.replace(self._summaries[key], spent=0)
        return Record(summary, events, {name: self._prompt(name) for name in names})

    async def _judge(
        self, keys: list[Key], model: Model, store: Store, plan: Plan, settings: Experiment
    ) -> tuple[str, int]:
        async def again(key: Key) -> Record:
            record = self._record(key, with_judge=False)
            return with_findings(await judge_again(self._suite, self._tasks[key.task], record, model))

        at_once, is_done = settings.concurrency or model.concurrency or DEFAULT_CONCURRENCY, partial(_is_done, store)
        left = [key for key in keys if not is_done(key)]
        display, tasks = SweepDisplay(quiet=not settings.progress), (len(plan.tasks), len(self._suite.tasks))
        display.announce(plan, store.folder, total=len(keys), remaining=len(left), tasks=tasks)
        with display:
            async with Sweep(
                again, store, concurrency=at_once, on_played=display.advance, is_finished=is_done
            ) as sweep:
                await sweep.play(left)
        return sweep.stopped, sum(not is_done(key) for key in left)

    async def _copy_settings(self, store: Store, model: Model | None, display: SweepDisplay) -> Plan:
        plan, origin = Plan.of(self._source), Origin.read(self._source)
        outdated = {repr(task.id) for task in self._corrected}
        entries = {name: value for name, value in self._stored.items() if _task_named(name) not in outdated}
        corrections = fingerprint.scoring_fingerprint(self._suite, self._corrected) if self._corrected else {}
        copied = [str(self._source.folder.resolve())]
        if model:
            entries[fingerprint.JUDGE_MODEL] = fingerprint.model_fingerprint(model, {})
            copied.append(entries[fingerprint.JUDGE_MODEL])
            plan.setup["judge model"] = model.name
            if played := origin.settings:
                played.judge_model, played.identities[fingerprint.JUDGE_MODEL] = model.name, model.identity()
        copied += corrections.values()
        if store.has_finished_episodes() and store.setting("rejudged") != copied:
            raise InputError(
                f"{store.folder} holds other episodes, or another judge's or other checks' scores. Give another --out."
            )
        if audited := [task for task in self._corrected if str(task.id) in plan.do_nothing]:
            for task in audited:
                del plan.do_nothing[str(task.id)]
            await update_floor(plan, self._suite, audited, display.floor_advanced)
        store.save_settings(
            {fingerprint.SETTING: entries | corrections, "plan": plan, "origin": origin, "rejudged": copied}
        )
        return plan


def _task_named(entry: str) -> str:
    """The id, as `repr` writes it, in the name of a fingerprint's entry on one task."""
    found = re.fullmatch(r"(?:the .*? of )?task (.+)", entry)
    return found[1] if found else ""


def _is_done(store: Store, key: Key) -> bool:
    summary = store.summary(key)
    return summary is not None and store.is_finished(key) and JUDGE_FAILED not in summary.flags
