"""Rows of team, task, trial and score, checked and paired by task."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isnan
from statistics import fmean
from typing import Any

import numpy as np

from scrimmage.analysis.stats.intervals import Floats
from scrimmage.util.errors import InputError

Row = Mapping[str, Any]
TaskScores = dict[str, float | None]
"""A team's mean score on each task it attempted, in order; None where no trial was scored."""

_LABELS = ("team", "task", "trial")


@dataclass(frozen=True)
class Paired:
    differences: Floats
    attempted: int
    """Tasks that both sides attempted, scored or not."""
    unpaired: int
    """Tasks that only one side has a score for."""


def pair_by_task(a: TaskScores, b: TaskScores) -> Paired:
    differences = [
        ours - theirs for task, ours in a.items() if ours is not None and (theirs := b.get(task)) is not None
    ]
    scored = sum(score is not None for side in (a, b) for score in side.values())
    return Paired(np.array(differences), len(a.keys() & b.keys()), scored - 2 * len(differences))


def mean_score(scores: Iterable[float | None]) -> float | None:
    present = [score for score in scores if score is not None and not isnan(score)]
    return fmean(present) if present else None


def read_scores(rows: Iterable[Row], *, noun: str = "Row") -> dict[int, dict[str, TaskScores]]:
    """Scores by level of distractors, lowest first, then by team, in order of first appearance."""
    trials: dict[str, dict[int, dict[str, list[float | None]]]] = {}
    first_seen: dict[tuple[str, int, str, str], int] = {}
    for number, row in enumerate(rows, start=1):
        where = f"{noun} {number}"
        team, task, trial = _labels(row, where)
        level = _level(row.get("distractors"), where)
        earlier = first_seen.setdefault((team, level, task, trial), number)
        if earlier != number:
            raise InputError(
                f"{where} repeats row {earlier} (team {team!r}, task {task!r}, trial {trial}). "
                "Remove one, or give it another trial number."
            )
        trials.setdefault(team, {}).setdefault(level, {}).setdefault(task, []).append(_score(row["score"], where))

    table: dict[int, dict[str, TaskScores]] = {}
    for team, levels in trials.items():
        for level, tasks in levels.items():
            table.setdefault(level, {})[team] = {task: mean_score(scores) for task, scores in tasks.items()}
    return dict(sorted(table.items()))


def _labels(row: object, where: str) -> list[str]:
    if not isinstance(row, Mapping):
        raise InputError(f"{where} is a {type(row).__name__}. Give mappings with team, task, trial and score.")
    for key in (*_LABELS, "score"):
        if key not in row or (key != "score" and _is_blank(row[key])):
            raise InputError(f"{where} has no {key!r}. Every row needs team, task, trial and score.")
    # As text, so that task 7 from one source pairs with task "7" from another.
    return [str(row[key]) for key in _LABELS]


def _score(value: object, where: str) -> float | None:
    if _is_blank(value):
        return None
    score = _number(value)
    if score is None or not (0 <= score <= 1 or isnan(score)):
        raise InputError(f"{where} has score {value!r}. Give a number from 0 to 1, or leave it empty if it is missing.")
    return score


def _level(value: object, where: str) -> int:
    if _is_blank(value):
        return 0
    level = _number(value)
    if level is None or level < 0 or not level.is_integer():
        raise InputError(f"{where} has distractors {value!r}. Give a whole number, 0 or more.")
    return int(level)


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def _is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and isnan(value))
