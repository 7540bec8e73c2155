"""The gate's result as Markdown, for a pull request."""

import re
from collections.abc import Iterable, Sequence

from scrimmage.analysis.gate import Gate, GatedTeam
from scrimmage.report import formatting

MOST_ROWS = 50
"""Of each list, so that the whole fits in a comment."""
LONGEST_CELL = 100


def gate_markdown(gate: Gate) -> str:
    parts = [f"## The gate {'passes' if gate.met else 'fails'}", _text(gate.summary)]
    headers = ("Team", "Baseline", "Now", "Change, in points", "Tasks compared", "Left out", "Cost")
    parts.append(_table(headers, [_row(team) for team in gate.teams]))
    for side in ("fell", "rose"):
        flips = [
            (team.name, flip.task, formatting.percent(flip.before), formatting.percent(flip.after), flip.reason)
            for team in gate.teams
            for flip in getattr(team, side)
        ]
        if flips:
            parts += [f"### Tasks that {side}", _table(("Team", "Task", "Baseline", "Now", "Reason"), flips)]
    return "\n\n".join(parts) + "\n"


def _row(team: GatedTeam) -> Sequence[str]:
    left_out = f"{team.not_compared:,}"
    if not (change := team.change):
        return (
            team.name,
            formatting.NONE,
            formatting.percent(team.score),
            formatting.NONE,
            "0",
            left_out,
            formatting.NONE,
        )
    difference, low, high = map(formatting.points, (change.difference, change.low, change.high))
    cost = formatting.UNKNOWN if team.cost_rise is None else f"{team.cost_rise:+.0%}"
    scores = map(formatting.percent, (change.before, change.after))
    return team.name, *scores, f"{difference} ({low} to {high})", f"{change.tasks:,}", left_out, cost


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(_text(cell[:LONGEST_CELL]) for cell in cells)} |"

    more = [f"\nAnd {len(rows) - MOST_ROWS:,} more."] if rows[MOST_ROWS:] else []
    return "\n".join([line(headers), "|---" * len(headers) + "|", *map(line, rows[:MOST_ROWS]), *more])


def _text(text: str) -> str:
    """Names come from files that a pull request can change, so they make no markup, link or mention."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(formatting.printable(text).split()))
    return re.sub(r"(@|#|www|://)", "\\g<0>\u2060", escaped)
