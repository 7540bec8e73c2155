"""Figures as people read them. A missing one is never shown as zero."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from scrimmage.util.text import counted as counted
from scrimmage.util.text import dollars as dollars
from scrimmage.util.text import in_points as in_points
from scrimmage.util.text import printable as printable

if TYPE_CHECKING:  # They bring scipy, which `chat` and `serve` can start without.
    from scrimmage.analysis.judging import Judging
    from scrimmage.analysis.stats.cells import Cell, Metric

UNKNOWN = "unknown"
NONE = "-"
MEASURES = {
    "curve": "coordination curve",
    "kpi": "milestone KPI",
    "coordination": "MultiAgentBench's coordination score",
}


def percent(share: float | None) -> str:
    return NONE if share is None else f"{share:.0%}"


def whole(number: float | None) -> str:
    return UNKNOWN if number is None else f"{number:,.0f}"


def seconds(time: float | None) -> str:
    return NONE if time is None else f"{time:.{1 if time >= 1 else 2}f} s"


def score_range(cell: Cell) -> str:
    return NONE if cell.low is None else f"{cell.low * 100:.0f} to {percent(cell.high)}"


def figure(metric: Metric | None) -> str:
    if metric is None or metric.mean is None:
        return NONE
    mean, low, high = (_digits(value) for value in (metric.mean, metric.low, metric.high))
    return mean if low == high else f"{mean} ({low} to {high})"


def _digits(number: float | None) -> str:
    return NONE if number is None else f"{number:,.0f}" if abs(number) >= 100 else f"{round(number, 6):z.3g}"


def measures(cells: Sequence[Cell]) -> tuple[list[str], list[str]]:
    """The names of the metrics that any team has: those of a whole episode, and those of one agent or one round."""
    names = dict.fromkeys(name for cell in cells for name, metric in cell.metrics.items() if metric.episodes)
    parts = [name for name in names if name.startswith(("kpi_", "coordination_round_"))]
    parts.sort(key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(9), name))
    return [name for name in names if name not in parts], parts


def points(difference: float | None) -> str:
    return NONE if difference is None else f"{difference * 100:+z.1f}"


def judging(judge: Judging, things: str) -> str:
    cost = "" if judge.usage.cost is None else f", {dollars(judge.usage.cost)}"
    used = f"{judge.usage.model_calls:,} calls, {whole(judge.usage.tokens)} tokens{cost}"
    return f"{judge.model} judged {judge.asked - judge.unanswered:,} of {judge.asked:,} {things} ({used})."


def judge_problem(judge: Judging) -> str:
    why = judge.problem or "Its replies could not be read."
    return printable(f"{judge.model} gave no verdict on {judge.unanswered:,} of {judge.asked:,}. {why}")
