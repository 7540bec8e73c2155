"""The baseline of a gated run: reading it, pairing its tasks with this run's, and starting the run afresh."""

import logging
from collections import defaultdict, deque
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from scrimmage.analysis.comparison import Comparison
from scrimmage.analysis.gate import Gate, GatePolicy, judge_gate
from scrimmage.experiment import fingerprint
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.settings import listed
from scrimmage.harness.record import Summary
from scrimmage.harness.store import FILE_NAME, Store
from scrimmage.harness.task import TaskId
from scrimmage.report.markdown import gate_markdown
from scrimmage.util.errors import InputError


class Baseline:
    """Making one refuses, before anything is played, a gate that could not be judged."""

    def __init__(self, folder: Path | str, prepared: PreparedExperiment) -> None:
        self._name, experiment = str(folder), prepared.experiment
        with Store(Path(folder).expanduser()) as store:
            self._folder, episodes, stored = store.folder, store.summaries(), store.setting(fingerprint.SETTING) or {}
        if change := fingerprint.scoring_change(stored, prepared.suite):
            raise InputError(f"The baseline {folder} {change}. Play a new baseline, with another --out and no --gate.")
        ids = _ids_now(episodes, stored, prepared)
        self._episodes = [replace(episode, task=ids[episode.task]) for episode in episodes if episode.task in ids]
        if not any(e.score is not None and (e.team, e.distractors) in prepared.configs for e in self._episodes):
            raise InputError(
                f"The baseline {folder} has no scored task in common with this run. "
                "Run both with the same teams, distractors and tasks."
            )
        self._policy = GatePolicy(
            min_score=experiment.gate_min_score,
            max_unscored=experiment.gate_max_unscored,
            max_cost_rise=experiment.gate_max_cost_rise,
            tags=listed(experiment.gate_tags),
        )
        tags = dict.fromkeys(tag for task in prepared.tasks for tag in task.tags)
        for tag in (tag for tag in self._policy.tags if tag not in tags):
            known = f"Their tags: {', '.join(tags)}." if tags else "Give the tasks a tags column."
            raise InputError(f"--gate-tags names {tag!r}, which none of this run's tasks has. {known}")
        self._summary = Path(experiment.gate_summary).expanduser() if experiment.gate_summary else None
        self._write("## The gate was not judged\n\nThe run did not finish.\n")  # Never an earlier run's result.

    def clear(self, folder: Path) -> None:
        """Move the folder's episodes aside. Nothing can show that the code and the data behind them are unchanged."""
        if folder.resolve() == self._folder.resolve():
            raise InputError(
                f"--gate and --out are both {folder}, so a run would be held against itself. Change --out."
            )
        if not (folder / FILE_NAME).is_file():
            return
        with Store(folder, write=True) as store:  # Refuses a folder that another sweep is using.
            if not store.has_finished_episodes():
                return
        aside = next(place for n in count(1) if not (place := folder / f"earlier-{n}").exists())
        aside.mkdir()
        for file in list(folder.glob(f"{FILE_NAME}*")):
            file.rename(aside / file.name)
        logging.getLogger(__name__).warning("A gate plays every episode afresh. The stored ones are now in %s.", aside)

    def judge(self, results: Comparison) -> Gate:
        gate = judge_gate(
            self._episodes, results.episodes, self._policy, baseline=self._name, unplayed=_unplayed(results)
        )
        self._write(gate_markdown(gate))
        return gate

    def _write(self, text: str) -> None:
        try:
            if self._summary:
                self._summary.parent.mkdir(parents=True, exist_ok=True)
                self._summary.write_text(text, "utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {self._summary}: {error.strerror}. Give another --gate-summary.") from None


def _unplayed(results: Comparison) -> int:
    """Episodes that ended without a score are also left to play, but the policy decides on those."""
    return results.remaining if results.stopped else 0


def _ids_now(episodes: list[Summary], stored: Mapping[str, str], prepared: PreparedExperiment) -> dict[TaskId, TaskId]:
    """The baseline's tasks by their ids in this run. They are paired by content, as an added row renumbers the rest."""
    content = {task.id: fingerprint.task_hash(task) for task in prepared.tasks}
    ids: dict[TaskId, TaskId] = {}
    moved: dict[str | None, deque[TaskId]] = defaultdict(deque)
    for old in dict.fromkeys(episode.task for episode in episodes):
        was = stored.get(fingerprint.task_entry(old))
        if old in content and was in (None, content[old]):
            ids[old] = old
        else:
            moved[was].append(old)
    for new in [task for task in content if task not in ids]:
        if moved[content[new]]:
            ids[moved[content[new]].popleft()] = new
    return ids
