"""`scrimmage improve`: tuning in a folder of its own, then one comparison of old and new on the held-out tasks."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scrimmage.analysis.comparison import Comparison
from scrimmage.analysis.improvement import TUNING, ImprovementRecord
from scrimmage.core.usage import known_sum
from scrimmage.experiment.compare import load
from scrimmage.experiment.improve.setup import ImproveSetup
from scrimmage.experiment.improve.texts import by_agent
from scrimmage.experiment.improve.tuning import Tuning
from scrimmage.experiment.runner import Runner
from scrimmage.experiment.winner import with_winner
from scrimmage.harness.record import Key
from scrimmage.harness.store import Store
from scrimmage.report.html import write_report
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import run_to_end


def improve_team(settings: Mapping[str, Any]) -> Comparison:
    """`settings` are those of `compare`, with `writer_model` and `max_episodes`."""
    results = improved(settings)
    write_report(results)
    return results


def improved(settings: Mapping[str, Any]) -> Comparison:
    """All but the report's page."""
    setup = ImproveSetup(settings)
    runner = Runner(setup.prepared.with_tasks(setup.split.held_out))
    if not settings.get("out"):  # The default folder, and that of an experiment file, are the comparison's.
        team = re.sub(r"\W+", "-", setup.spec.label).strip("-")[-60:]
        runner.folder = runner.folder.with_name(f"{runner.folder.name}-improve-{team}")
    run_to_end(_improve(setup, runner))
    return with_winner(load(runner.folder), runner.prepared)


async def _improve(setup: ImproveSetup, runner: Runner) -> None:
    await setup.writer.check(is_capped=setup.prepared.experiment.max_cost is not None)
    async with runner:
        record = _open_record(setup, runner.store)
        tuning = setup.prepared.with_tasks(setup.split.tuning, out=Path(runner.folder, TUNING), floor=False, trials=1)
        async with Runner(tuning) as tuner:  # Also when tuning is over, as it refuses agents that have changed since.
            if not record.changes:
                await Tuning(setup, tuner, record, runner.store).run()
        await _compare(setup, runner, record)


def _open_record(setup: ImproveSetup, store: Store) -> ImprovementRecord:
    held_out, tuning = ([task.id for task in part] for part in (setup.split.held_out, setup.split.tuning))
    label, writer, trials = setup.spec.label, setup.writer.model.name, setup.split.trials
    record = ImprovementRecord.read(store)
    if record is None and store.has_finished_episodes():
        raise InputError(f"{store.folder} holds other results than those of improve. Give another --out.")
    if record is None or not (record.tuning_episodes or store.has_finished_episodes()):
        record = ImprovementRecord(team=label, writer=writer, held_out=held_out, tuning=tuning, trials=trials)
    same = {
        "team": record.team == label,
        "tasks": (record.held_out, record.tuning) == (held_out, tuning),
        "number of trials": record.trials == trials,
    }
    for name in (name for name, is_same in same.items() if not is_same):
        raise InputError(f"The {name} changed since {store.folder} was begun. Undo that, or give another --out.")
    if not record.changes:
        record.writer, record.compared = writer, []
    elif setup.max_episodes < record.tuning_episodes + record.final_episodes:
        needed = record.tuning_episodes + record.final_episodes
        raise InputError(f"{store.folder} was begun with more episodes. Give --max-episodes {needed} to go on.")
    else:
        logging.getLogger(__name__).warning(
            "The rewrite in %s is fixed, since each further one would be another try at the same held-out tasks. "
            "To tune afresh, give another --out.",
            store.folder,
        )
    record.save(store)
    return record


async def _compare(setup: ImproveSetup, runner: Runner, record: ImprovementRecord) -> None:
    level, store = setup.prepared.levels[0], runner.store
    del runner.prepared.tasks[len(record.compared) :]
    keys = [
        Key(team, level, task, trial)
        for task in record.compared
        for trial in range(record.trials)
        for team in record.teams
    ]

    def remaining() -> int:
        return sum(not store.is_finished(key) for key in keys)

    elsewhere = known_sum([record.tuning_spent, record.writer_spent])
    sweep = await runner.start(total=len(keys), remaining=remaining(), recount=remaining, spent_elsewhere=elsewhere)
    if record.changes:
        await runner.add_team(setup.spec.with_agents(record.rewritten, by_agent(record.changes)))
    await sweep.play(keys)
