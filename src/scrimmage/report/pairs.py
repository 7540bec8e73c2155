"""Pairs of teams as sentences."""

from collections.abc import Callable
from dataclasses import replace

from scrimmage.analysis.stats.pairs import Pair
from scrimmage.report.formatting import counted, points


def leader_first(pair: Pair) -> Pair:
    if pair.difference is None or pair.difference >= 0:
        return pair
    verdict = "better" if pair.verdict == "worse" else pair.verdict
    return replace(
        pair, a=pair.b, b=pair.a, difference=-pair.difference, low=-pair.high, high=-pair.low, verdict=verdict
    )


def sentence(pair: Pair, name: Callable[[str], str] = str, *, has_levels: bool = False) -> str:
    """The team that is ahead is named first, and the interval is that of its lead."""
    pair = leader_first(pair)
    a, b = name(pair.a), name(pair.b)
    level = f"With {counted(pair.distractors, 'distractor')}, " if has_levels or pair.distractors else ""
    if pair.difference is None:
        return f"{level}{a} and {b} have no scored task in common."
    gap = f"{pair.difference * 100:z.1f}"
    interval = f"({points(pair.low)} to {points(pair.high)}, on {counted(pair.tasks, 'task')})"
    if pair.verdict == "better":
        return f"{level}{a} is better than {b} by {gap} points {interval}."
    standing = f"is level with {b}" if gap == "0.0" else f"leads {b} by {gap} points"
    settling = f", and about {counted(pair.more_tasks, 'more task')} would settle it" if pair.more_tasks else ""
    return f"{level}{a} {standing} {interval}: {pair.verdict}{settling}."
