"""Which teams to show where there is no room for all."""

from collections.abc import Sequence

from scrimmage.analysis.comparison import Comparison
from scrimmage.analysis.stats.choice import Choice
from scrimmage.analysis.stats.standings import Standing


def is_chosen(standing: Standing, choice: Choice | None) -> bool:
    return choice is not None and standing.team == choice.team


def rivals(standings: Sequence[Standing], choice: Choice | None) -> list[Standing]:
    """Those that could lead the choice by most come first."""
    others = (each for each in standings if not is_chosen(each, choice))
    return sorted(others, key=lambda each: (each.most_lead is None, -(each.most_lead or 0), -(each.score or 0)))


def foremost(standings: Sequence[Standing], choice: Choice | None, most: int) -> list[Standing]:
    """The choice, the frontier and the closest rivals, by score."""
    closest = rivals(standings, choice)
    frontier = sorted((each for each in standings if each.frontier), key=lambda each: -(each.score or 0))
    wanted = [*(each for each in standings if is_chosen(each, choice)), *closest[: most // 4], *frontier, *closest]
    return sorted(list(dict.fromkeys(wanted))[:most], key=lambda each: (each.score is None, -(each.score or 0)))


def foremost_teams(comparison: Comparison, most: int) -> list[str]:
    """All the teams as they were planned, or if they are too many, the foremost."""
    teams = list(dict.fromkeys(cell.team for cell in comparison.cells))
    if len(teams) <= most:
        return teams
    return [each.team for each in foremost(comparison.standings, comparison.choice, most)] or teams[:most]
