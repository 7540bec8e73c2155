"""From a table of scores to a decision."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from math import comb, inf, isnan
from numbers import Real

from scrimmage.analysis.stats.choice import Choice, Contest
from scrimmage.analysis.stats.pairs import Pair, PairedTest, alpha_per_comparison
from scrimmage.analysis.stats.score_table import Row, pair_by_task, read_results
from scrimmage.analysis.stats.standings import Requirements, Standing
from scrimmage.util.errors import InputError

__all__ = ["Pair", "Verdict", "verdict"]

MOST_TEAMS_FOR_ALL_PAIRS = 200


@dataclass(frozen=True)
class Verdict:
    """Which team wins, as `verdict` returns it. All but `pairs` is about the level with the most distractors."""

    pairs: tuple[Pair, ...]
    """Every two teams compared, at each level of distractors. Past 200 teams, the chosen team with each other."""
    summary: str
    """In plain words: the team to ship or the best bet, why, and the risk."""
    choice: Choice | None = None
    """None only when no team has a score, or none meets the requirements."""
    frontier: tuple[Standing, ...] = ()
    """The teams that no other matches in both score and cost, cheapest first."""
    standings: tuple[Standing, ...] = ()
    """Every team's figures."""
    notes: tuple[str, ...] = ()
    """What was left out."""


def verdict(
    rows: Iterable[Row],
    *,
    margin: float = 0.05,
    alpha: float = 0.05,
    costs: Mapping[tuple[str, int], float | None] | None = None,
    planned_tasks: int | None = None,
    max_task_cost: float | None = None,
    max_task_seconds: float | None = None,
) -> Verdict:
    """Compare teams task by task, and choose the cheapest whose score is within the margin of the best.

    Args:
        rows: Mappings with `team`, `task`, `trial`, `score` (0 to 1; None or NaN if missing) and optionally
            `distractors`, `cost` (in dollars), `tokens` and `seconds`.
        margin: The largest difference in score that counts as equivalent.
        alpha: The accepted chance that any of the intervals misses the truth, and that the choice's `regret` does.
        costs: Cost per episode by team and distractors, in any one unit, in place of the rows' own.
        planned_tasks: For a run that was allowed to stop early, how many tasks it would have had in full.
            The rows must then be in the order in which the tasks were observed.
        max_task_cost: Rules out a team whose mean cost is higher, or unknown.
        max_task_seconds: Rules out a team whose 95th percentile of time is higher, or unknown.
    """
    if not 0 <= margin < 1:
        raise InputError(f"A margin of {margin} is out of range. Give a share from 0 to below 1: 0.05 is 5 points.")
    if planned_tasks is not None and planned_tasks < 1:
        raise InputError(f"planned_tasks is {planned_tasks}. Give the number of tasks in the full run.")
    requirements = Requirements(max_task_cost, max_task_seconds)
    for name, limit in vars(requirements).items():
        if limit is not None and not (isinstance(limit, Real) and 0 <= float(limit) <= inf):
            raise InputError(f"{name} cannot be {limit!r}. Give a number of 0 or more.")
    table = read_results(rows)
    comparisons = sum(comb(len(teams), 2) for teams in table.values())
    test = PairedTest(margin, alpha_per_comparison(alpha, comparisons), planned_tasks)
    if not table:
        return Verdict((), "There are no scores to compare.")

    level = max(table, key=lambda level: (any(team.scored for team in table[level].values()), level))
    for (team, at), cost in (costs or {}).items():
        if at == level and team in table[level] and cost is not None and not isnan(cost):
            table[level][team].set_cost(cost)
    contest = Contest(table[level], level, margin=margin, requirements=requirements, planned_tasks=planned_tasks)
    notes = list(contest.notes())
    chosen = contest.selection.team if contest.selection else None
    pairs: list[Pair] = []
    for at, teams in table.items():
        names: Iterable[tuple[str, str]] = combinations(teams, 2)
        if len(teams) > MOST_TEAMS_FOR_ALL_PAIRS:
            names = [(chosen, other) for other in teams if other != chosen] if chosen and chosen in teams else []
        pairs += [test.judge(a, b, at, pair_by_task(teams[a].scores, teams[b].scores)) for a, b in names]
    if len(pairs) < comparisons:
        notes.append(f"With over {MOST_TEAMS_FOR_ALL_PAIRS} teams, only the chosen team's pairs are listed.")

    choice = contest.choose([pair for pair in pairs if pair.distractors == level], alpha)
    summary = choice.reason if choice else contest.why_no_choice()
    if len(table) > 1:
        scope = "highest level of distractors" + ("" if level == max(table) else " with scores")
        summary = f"At the {scope} ({level}), {summary[0].lower()}{summary[1:]}"
    standings = tuple(contest.standings.values())
    frontier = sorted((each for each in standings if each.frontier), key=lambda each: each.score or 0)
    return Verdict(tuple(pairs), summary, choice, tuple(frontier), standings, tuple(notes))
