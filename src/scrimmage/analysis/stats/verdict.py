"""From a table of scores to a decision."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from math import comb, isnan

from scrimmage.analysis.stats.advice import advise
from scrimmage.analysis.stats.pairs import Pair, PairedTest, alpha_per_comparison
from scrimmage.analysis.stats.score_table import Row, pair_by_task, read_scores
from scrimmage.util.errors import InputError

__all__ = ["Pair", "Verdict", "verdict"]


@dataclass(frozen=True)
class Verdict:
    """Which team wins, as `verdict` returns it."""

    pairs: tuple[Pair, ...]
    """Every two teams compared, at each level of distractors."""
    summary: str
    """One plain sentence: what to ship, or that the data cannot say."""


def verdict(
    rows: Iterable[Row],
    *,
    margin: float = 0.05,
    alpha: float = 0.05,
    costs: Mapping[tuple[str, int], float | None] | None = None,
    planned_tasks: int | None = None,
) -> Verdict:
    """Compare every two teams at each level of distractors, pairing by task.

    Args:
        rows: Mappings with `team`, `task`, `trial`, `score` (0 to 1; None or NaN if missing) and optionally
            `distractors`.
        margin: The largest difference in score that counts as equivalent.
        alpha: The accepted chance that any of the intervals misses the truth.
        costs: Cost per episode by team and distractors, in any one unit, to choose among equivalent leaders.
        planned_tasks: For a run that was allowed to stop early, how many tasks it would have had in full.
            The rows must then be in the order in which the tasks were observed.
    """
    if not 0 <= margin < 1:
        raise InputError(f"A margin of {margin} is out of range. Give a share from 0 to below 1: 0.05 is 5 points.")
    if planned_tasks is not None and planned_tasks < 1:
        raise InputError(f"planned_tasks is {planned_tasks}. Give the number of tasks in the full run.")
    table = read_scores(rows)
    comparisons = sum(comb(len(teams), 2) for teams in table.values())
    test = PairedTest(margin, alpha_per_comparison(alpha, comparisons), planned_tasks)
    if not table:
        return Verdict((), "There are no scores to compare.")
    pairs = tuple(
        test.judge(a, b, level, pair_by_task(teams[a], teams[b]))
        for level, teams in table.items()
        for a, b in combinations(teams, 2)
    )

    highest = max(table)
    known_costs = {
        team: cost
        for (team, level), cost in (costs or {}).items()
        if level == highest and cost is not None and not isnan(cost)
    }
    summary = advise(list(table[highest]), [pair for pair in pairs if pair.distractors == highest], margin, known_costs)
    if len(table) > 1:
        summary = f"At the highest level of distractors ({highest}), {summary[0].lower()}{summary[1:]}"
    return Verdict(pairs, summary)
