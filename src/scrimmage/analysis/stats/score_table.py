"""Rows of team, task, trial, score and cost, checked and paired by task."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import inf, isnan
from statistics import fmean
from typing import Any, NamedTuple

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


class TeamResults:
    """One team's episodes at one level. Cost and time count for scored episodes only, as an outage is cheap."""

    def __init__(self, episodes: Mapping[str, list["_Episode"]]) -> None:
        self.scores: TaskScores = {task: mean_score(e.score for e in trials) for task, trials in episodes.items()}
        self.scores_if_failed: TaskScores = {
            task: fmean([e.score or 0 for e in trials]) for task, trials in episodes.items()
        }
        scored = {task: [e for e in trials if e.score is not None] for task, trials in episodes.items()}
        self.scored = sum(map(len, scored.values()))
        self.unscored = sum(map(len, episodes.values())) - self.scored
        self.trials = (self.scored + self.unscored) / len(episodes)
        self.seconds = [e.seconds for trials in scored.values() for e in trials if e.seconds is not None]
        self.in_dollars = True
        self.prices: dict[str, dict[str, float]] = {}
        """For `cost` and `tokens`, the mean on each task where it is known."""
        self.unknown: dict[str, int] = {}
        """For `cost` and `tokens`, how many scored episodes lack it."""
        for unit in ("cost", "tokens"):
            known = {t: [x for e in trials if (x := getattr(e, unit)) is not None] for t, trials in scored.items()}
            self.prices[unit] = {task: fmean(values) for task, values in known.items() if values}
            self.unknown[unit] = self.scored - sum(map(len, known.values()))

    def set_cost(self, cost: float) -> None:
        """The same for every episode, in a unit that is not known."""
        self.prices["cost"], self.unknown["cost"], self.in_dollars = dict.fromkeys(self.scores, cost), 0, False


class _Episode(NamedTuple):
    score: float | None
    cost: float | None
    tokens: float | None
    seconds: float | None


def read_results(rows: Iterable[Row], *, noun: str = "Row") -> dict[int, dict[str, TeamResults]]:
    """By level of distractors, lowest first, then by team, in order of first appearance."""
    trials: dict[str, dict[int, dict[str, list[_Episode]]]] = {}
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
        episode = _Episode(_score(row["score"], where), *(_amount(row, key, where) for key in _Episode._fields[1:]))
        trials.setdefault(team, {}).setdefault(level, {}).setdefault(task, []).append(episode)

    table: dict[int, dict[str, TeamResults]] = {}
    for team, levels in trials.items():
        for level, tasks in levels.items():
            table.setdefault(level, {})[team] = TeamResults(tasks)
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
    return None if isnan(score) else score


def _amount(row: Row, key: str, where: str) -> float | None:
    if _is_blank(value := row.get(key)):
        return None
    amount = _number(value)
    if amount is None or amount < 0 or amount == inf:
        raise InputError(
            f"{where} has {key} {value!r}. Give a number of 0 or more, or leave it empty if it is unknown."
        )
    return None if isnan(amount) else amount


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
