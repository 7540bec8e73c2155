"""Which of a suite's tasks are played: by split, tag or earlier failure, and then the first few or a sample."""

import logging
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from scrimmage.analysis.plan import Plan
from scrimmage.core.prompt import digest
from scrimmage.experiment.settings import Experiment, listed
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.store import Store
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task, TaskId
from scrimmage.util.errors import InputError


def select_tasks(suite: Suite, experiment: Experiment) -> list[Task]:
    tasks = list(suite.tasks)
    if experiment.split and any(task.split for task in tasks):  # Otherwise the suite was made with that split.
        tasks = _labelled(tasks, [[task.split] for task in tasks], "split", listed(experiment.split))
    if tags := [tag for given in listed(experiment.tag) for tag in listed(str(given))]:
        tasks = _labelled(tasks, [listed(task.tags) for task in tasks], "tag", tags)
    if experiment.failed_in:
        tasks = _failed(tasks, Path(experiment.failed_in).expanduser(), suite.name)
    if experiment.sample:
        tasks.sort(key=lambda task: sample_rank(task.id, experiment.seed))
    return tasks[: experiment.sample or experiment.tasks]


def sample_rank(task: TaskId, seed: int) -> str:
    """A sample is the tasks that sort first by this, so a larger one starts with the smaller."""
    return digest(f"{seed} {task}")


def _labelled(tasks: list[Task], labels: Sequence[Sequence[str]], kind: str, wanted: list[str]) -> list[Task]:
    known = {_key(label): label for each in labels for label in each if label}
    for label in wanted:
        if not known:
            raise InputError(f"No task has a {kind}, so --{kind} chooses none. Leave it out.")
        if _key(label) not in known:
            raise InputError.unknown(kind, label, list(known.values())[:30])
    chosen = set(map(_key, wanted))
    return [task for task, each in zip(tasks, labels, strict=True) if chosen.intersection(map(_key, each))]


def _key(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().strip().removesuffix(".")


def _failed(tasks: list[Task], folder: Path, suite: str) -> list[Task]:
    """An episode with no score is no failure."""
    with Store(folder) as store:
        episodes, played = store.summaries(), Plan.of(store).suite
    failed = {str(episode.task) for episode in episodes if episode.score is not None and episode.score < PASS}
    if not (chosen := [task for task in tasks if str(task.id) in failed]):
        raise InputError(f"None of these tasks failed in {folder}, a run of {played}. Leave out --failed-in.")
    if played != suite:
        logging.getLogger(__name__).warning(
            "%s is a run of %s, not %s. Tasks were matched by id.", folder, played, suite
        )
    return chosen
