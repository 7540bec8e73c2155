"""Setting tasks aside for the verdict, and sharing the episodes between tuning and that verdict."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from math import ceil

from scrimmage.core.prompt import digest
from scrimmage.harness.task import Task, TaskId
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
_log = logging.getLogger(__name__)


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
        _require_enough(len(tasks), marked)
        for key in (_input, _input_and_data):  # Some suites give every task one input, and differ in their data.
            held_out = marked or _a_third(shuffled, key)
            hidden = set(map(key, held_out))
            tuning = [task for task in shuffled if key(task) not in hidden]
            if len(tuning) >= MINIBATCH:
                _mention_duplicates(tasks, tuning, held_out)
                return cls(tuning, held_out, trials)
        raise InputError(
            f"Too few tasks to tune on: all but {len(tuning)} have the same input as a held-out task, and it takes "
            f"{MINIBATCH}. Add tasks with other inputs."
        )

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


def _require_enough(total: int, marked: Sequence[Task]) -> None:
    held_out = len(marked) or ceil(total / 3)
    if held_out < LEAST_HELD_OUT:
        fix = f"Give at least {3 * LEAST_HELD_OUT - 2} tasks"
        raise InputError(
            f"Too few tasks to prove a gain: {held_out} of {total} would be held out, and it takes "
            f"{LEAST_HELD_OUT}. {f'Mark more as {marked[0].split} in the split column' if marked else fix}, "
            "and far more to prove a small gain."
        )
    if total - held_out < MINIBATCH:
        raise InputError(
            f"Too few tasks to tune on: the split column leaves {counted(total - held_out, 'task')}. "
            f"Mark at least {MINIBATCH} as train."
        )


def _input(task: Task) -> Hashable:
    """Case and spacing aside."""
    return tuple(" ".join(text.casefold().split()) for text in (*task.messages, task.instruction)), task.images


def _input_and_data(task: Task) -> Hashable:
    return _input(task), repr(task.data)


def _a_third(tasks: Sequence[Task], key: Callable[[Task], Hashable]) -> list[Task]:
    """The first tasks, each with its duplicates. A group that is too large to fit is taken only if no other is left."""
    groups: defaultdict[Hashable, list[TaskId]] = defaultdict(list)
    for task in tasks:
        groups[key(task)].append(task.id)
    wanted = ceil(len(tasks) / 3)
    too_large: list[list[TaskId]] = []
    taken: set[TaskId] = set()
    for group in groups.values():
        if len(taken) + len(group) <= wanted:
            taken.update(group)
        else:
            too_large.append(group)
    if len(taken) < wanted:
        taken |= {*min(too_large, key=len)}
    return [task for task in tasks if task.id in taken]


def _mention_duplicates(tasks: Sequence[Task], tuning: Sequence[Task], held_out: Sequence[Task]) -> None:
    used, hidden = {task.id for task in (*tuning, *held_out)}, set(map(_input, held_out))
    if left_out := [str(task.id) for task in tasks if task.id not in used]:
        _log.warning(
            "The split column puts the same input on both sides. Left out of tuning, so that the writer sees no "
            "held-out task: %s (%s).",
            counted(len(left_out), "task"),
            named(left_out),
        )
    if any(_input(task) in hidden for task in tuning):
        _log.warning(
            "The tasks have too few inputs to keep each on one side, so they are told apart by their data. "
            "The writer sees inputs that held-out tasks have too, which may flatter the gain."
        )


def _marked_held_out(tasks: Sequence[Task]) -> list[Task]:
    """The part that the tasks' own split column holds out, if it leaves another."""
    labels = [re.sub(r"[\W_]+", "", task.split).casefold() for task in tasks]
    if len(set(labels)) < 2:
        return []
    for names in _HELD_OUT_NAMES:
        if 0 < len(marked := [task for task, label in zip(tasks, labels, strict=True) if label in names]) < len(tasks):
            return marked
    _log.warning(
        "The splits (%s) do not say which part is held out, so a third of all tasks is. Call that part test.",
        named(sorted({task.split for task in tasks} - {""})),
    )
    return []
