"""The report's grid of tasks by team."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, pvariance

from scrimmage.analysis.stats.cells import Cell, is_error
from scrimmage.harness.record import Summary
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.task import TaskId


@dataclass(frozen=True)
class Square:
    """One task under one team."""

    score: float | None
    text: str
    reasons: str


def task_grid(episodes: Sequence[Summary], cells: Sequence[Cell]) -> list[tuple[TaskId, list[Square]]]:
    """A square for each cell. The tasks on which teams differ most come first."""
    tasks: dict[TaskId, dict[tuple[str, int], list[Summary]]] = {}
    for episode in episodes:
        tasks.setdefault(episode.task, {}).setdefault((episode.team, episode.distractors), []).append(episode)
    rows = [
        (task, [_square(played.get((cell.team, cell.distractors), [])) for cell in cells])
        for task, played in tasks.items()
    ]
    return sorted(rows, key=lambda row: -pvariance([s.score for s in row[1] if s.score is not None] or [0.0]))


def _square(episodes: list[Summary]) -> Square:
    scores = [episode.score for episode in episodes if episode.score is not None]
    reasons = ", ".join(dict.fromkeys(episode.reason for episode in episodes if episode.reason))
    if not scores:
        return Square(None, "error" if any(map(is_error, episodes)) else "not scored" if episodes else "", reasons)
    if any(0 < score < PASS for score in scores):
        return Square(fmean(scores), f"{fmean(scores):.2f}", reasons)
    return Square(fmean(scores), f"{sum(score >= PASS for score in scores)}/{len(scores)}", reasons)
