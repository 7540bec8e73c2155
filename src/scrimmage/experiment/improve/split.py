"""Setting tasks aside for the verdict, and sharing the episodes between tuning and that verdict."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from scrimmage.core.prompt import digest
from scrimmage.harness.task import Task
from scrimmage.util.errors import InputError
from scrimmage.util.text import counted, named

LEAST_HELD_OUT = 6
"""With fewer, not even a rewrite that turns every failure into a pass is proven better."""
MINIBATCH = 3
"""A rewrite is written from so many tasks, and must do better on them before it plays the rest."""
LEAST_TUNING_EPISODES = 12
_TEAMS_A_BUDGET = 5
"""Tuning takes few enough tasks for so many teams to play them all."""
_HELD_OUT_NAMES = (
    ("test", "testing", "heldout", "holdout"),
    ("eval", "evaluation", "val", "valid", "validation", "dev"),
)


@dataclass(frozen=True)
class Shares:
    compared: int
    """Held-out tasks that both teams play."""
    tuning_episodes: int
    tuning_tasks: int


@dataclass(frozen=True)
class TaskSplit:
    """Both parts are in a random order, so their first few are a sample."""

    tuning: list[Task]
    held_out: list[Task]
    trials: int

    @classmethod
    def of(cls, tasks: Sequence[Task], seed: int, trials: int) -> "TaskSplit":
        shuffled = sorted(tasks, key=lambda task: digest(f"held out {seed} {task.id}"))
        marked = _marked_held_out(shuffled)
        held_out = marked or shuffled[: ceil(len(tasks) / 3)]
        ids = {task.id for task in held_out}
        tuning = [task for task in shuffled if task.id not in ids]
        if len(held_out) < LEAST_HELD_OUT:
            fix = f"Give at least {3 * LEAST_HELD_OUT - 2} tasks"
            raise InputError(
                f"Too few tasks to prove a gain: {len(held_out)} of {len(tasks)} would be held out, and it takes "
                f"{LEAST_HELD_OUT}. {f'Mark more as {marked[0].split} in the split column' if marked else fix}, "
                "and far more to prove a small gain."
            )
        if len(tuning) < MINIBATCH:
            raise InputError(
                f"Too few tasks to tune on: the split column leaves {counted(len(tuning), 'task')}. "
                f"Mark at least {MINIBATCH} as train."
            )
        return cls(tuning, held_out, trials)

    @property
    def least_episodes(self) -> int:
        return 2 * LEAST_HELD_OUT * self.trials + LEAST_TUNING_EPISODES

    @property
    def usual_episodes(self) -> int:
        return 2 * len(self.held_out) * self.trials + _TEAMS_A_BUDGET * len(self.tuning)

    def shares(self, episodes: int) -> Shares:
        """The verdict comes first, but leaves tuning a third of the episodes."""
        for_verdict = min(episodes * 2 // 3, episodes - LEAST_TUNING_EPISODES)
        compared = min(len(self.held_out), max(LEAST_HELD_OUT, for_verdict // (2 * self.trials)))
        left = episodes - 2 * compared * self.trials
        tasks = max(left // _TEAMS_A_BUDGET, min(left // 3, 3 * MINIBATCH))
        return Shares(compared, left, min(len(self.tuning), tasks))


def _marked_held_out(tasks: Sequence[Task]) -> list[Task]:
    """The part that the tasks' own split column holds out, if it leaves another."""
    labels = [re.sub(r"[\W_]+", "", task.split).casefold() for task in tasks]
    if len(set(labels)) < 2:
        return []
    for names in _HELD_OUT_NAMES:
        if 0 < len(marked := [task for task, label in zip(tasks, labels, strict=True) if label in names]) < len(tasks):
            return marked
    logging.getLogger(__name__).warning(
        "The splits (%s) do not say which part is held out, so a third of all tasks is. Call that part test.",
        named(sorted({task.split for task in tasks} - {""})),
    )
    return []
