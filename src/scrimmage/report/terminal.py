"""Results as tables in the terminal."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from shlex import quote
from textwrap import wrap
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scrimmage.analysis.comparison import Comparison
from scrimmage.analysis.coordination.findings import FLAG_KINDS
from scrimmage.analysis.search.results import SearchResults
from scrimmage.analysis.stats.cells import Cell
from scrimmage.analysis.stats.choice import Choice
from scrimmage.analysis.stats.pairs import Pair
from scrimmage.analysis.stats.standings import Standing
from scrimmage.analysis.stats.verdict import Verdict
from scrimmage.report import formatting
from scrimmage.report.foremost import foremost, is_chosen, rivals
from scrimmage.report.improvement import diff_lines, improvement_notes
from scrimmage.report.next_commands import next_commands
from scrimmage.report.pairs import sentence

PIPED_WIDTH = 160
MOST_LINES = 54
"""With what a command prints around them, results stay within 60 lines."""
MOST_TEAMS = 16
MOST_PAIRS = 10
MOST_RIVALS = 6


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, left: Sequence[int] = (0,)) -> None:
    print(*_table(headers, rows, left=left), sep="\n")


def _table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, left: Sequence[int] = (0,)) -> list[str]:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        table.add_column(header, justify="left" if index in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(formatting.printable(str(value))) for value in row))
    console = _console()
    with console.capture() as captured:
        console.print(table)
    return [*captured.get().splitlines(), ""]


def _console() -> Console:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    return console


def print_verdict(verdict: Verdict) -> None:
    def teams(most: int) -> list[str]:
        shown = foremost(verdict.standings, verdict.choice, most)
        columns: dict[str, Callable[[Any], str]] = {
            "cost": formatting.dollars,
            "tokens": formatting.whole,
            "seconds": formatting.seconds,
        }
        known = {name: show for name, show in columns.items() if any(getattr(s, name) is not None for s in shown)}
        headers = ["team", "score", "tasks", *(name.replace("seconds", "95% within") for name in known), ""]
        rows = (
            [
                each.team + (" *" if each.frontier else ""),
                formatting.NONE if each.score is None else f"{each.score:.1%}",
                each.tasks,
                *(show(getattr(each, name)) for name, show in known.items()),
                "ruled out" if each.ruled_out else "chosen" if is_chosen(each, verdict.choice) else "",
            ]
            for each in shown
        )
        return _table(headers, rows, left=(0, len(headers) - 1)) + _legend(shown, len(verdict.standings), "--json")

    _print_fitted(teams, [_pairs(verdict.pairs, verdict.standings, verdict.choice)], verdict.notes, [verdict.summary])


def print_comparison(comparison: Comparison) -> None:
    cells, choice = comparison.cells, comparison.choice
    for line in diff_lines(comparison.improvement) if comparison.improvement else ():
        print(line)

    def teams(most: int) -> list[str]:
        if comparison.search:
            return _tried(comparison, comparison.search, most)
        shown = cells
        if len(cells) > most:
            by_key = {(cell.team, cell.distractors): cell for cell in cells}
            shown = [by_key[each.team, each.distractors] for each in foremost(comparison.standings, choice, most)]
        headers = ["team", "distr.", "score", "95% interval", "scored", "errors", "tokens\neach", "median\ntime"]
        rows = [_row(comparison.plan.marked(cell.team), cell) for cell in shown]
        if any(cell.cost is not None for cell in shown):
            headers += ["cost", "per\nsuccess"]
            for row, cell in zip(rows, shown, strict=True):
                row += [
                    formatting.dollars(cell.cost),
                    formatting.dollars(cell.cost_per_success) if cell.score else formatting.NONE,
                ]
        return ["", *_table(headers, rows), *_legend(shown, len(cells), "the report")]

    notes = [comparison.floor_note] if comparison.floor_note else []
    notes += improvement_notes(comparison.improvement) if comparison.improvement else []
    flags = sum((Counter(cell.flags) for cell in cells), Counter[str]())
    if flagged := ", ".join(f"{kind} {flags[kind]}" for kind in FLAG_KINDS if flags[kind]):
        notes.append(f"Episodes flagged: {flagged}. See: scrimmage analyze {quote(str(comparison.folder))}")
    notes += [f"Regression: {r.team} is {formatting.points(r.difference)} points." for r in comparison.regressions]
    ending = [f"Report: {comparison.folder / 'report.html'}"]
    ending += [f"The chosen team: {comparison.winner}"] if comparison.winner else []
    ending += ["", *filter(None, [comparison.floor_warning]), comparison.summary]
    extras = [_pairs(comparison.pairs, comparison.standings, choice), _measures(cells)]
    _print_fitted(teams, extras, [*notes, *comparison.notes], ending)
    if cells:  # Apart from the results, whose last line is the choice.
        sys.stdout.flush()
        steps = ", and ".join(f"{each.line} {each.purpose}" for each in next_commands(comparison))
        print(formatting.printable(f"\nNext: {steps}."), file=sys.stderr)


def _tried(comparison: Comparison, search: SearchResults, most: int) -> list[str]:
    """The choice, the frontier, and the teams that the search spent most on."""
    standings = {each.team: each for each in comparison.standings}
    frontier, chosen = {each.team for each in comparison.frontier}, comparison.choice and comparison.choice.team
    ranked = sorted(search.tried, key=lambda each: (each.team != chosen, each.team not in frontier, -each.spent))
    shown = [each for each in search.tried if each in ranked[:most]]
    rows = (
        [
            comparison.plan.marked(each.team) + (" *" if each.team in frontier else ""),
            formatting.percent(each.score),
            formatting.percent(each.mean_score),
            f"{each.scored}/{each.episodes}",
            formatting.dollars(each.cost),
            formatting.dollars(each.spent),
            "chosen" if each.team == chosen else each.ruled_out,
        ]
        for each in shown
    )
    headers = ["team", "corrected\nscore", "plain\nmean", "scored", "cost\na task", "spent", ""]
    legend = _legend([standings[each.team] for each in shown], len(search.tried), "the report")
    return ["", *_table(headers, rows, left=(0, 6)), *legend] if shown else []


def _print_fitted(
    teams: Callable[[int], list[str]], extras: Sequence[list[str]], notes: Sequence[str], ending: Sequence[str]
) -> None:
    """Within `MOST_LINES`: a table of at most so many teams, then the other tables that fit, then the words."""
    notes, ending = ([formatting.printable(line, " ").replace("\n", " ") for line in part] for part in (notes, ending))
    if len(notes) > MOST_LINES // 2:
        notes = [*notes[: MOST_LINES // 2], f"{len(notes) - MOST_LINES // 2} more notes are in --json."]
    console = _console()
    room = MOST_LINES - sum(
        1 + (len(line) // console.width if console.is_terminal else 0) for line in [*notes, *ending]
    )
    lines = next((table for most in range(MOST_TEAMS, 0, -1) if len(table := teams(most)) <= room), [])
    for table in extras:
        if len(lines) + len(table) <= room:
            lines += table
    print(*lines, *notes, *ending, sep="\n")


def _legend(shown: Sequence[Cell | Standing], total: int, rest: str) -> list[str]:
    lines = ["* On the frontier: no other team scores as well for less."] if any(s.frontier for s in shown) else []
    if len(shown) < total:
        lines.append(f"Of {total:,}, these are the choice, the frontier and the closest rivals. All are in {rest}.")
    return [*lines, ""] if lines else []


def _pairs(pairs: Sequence[Pair], standings: Sequence[Standing], choice: Choice | None) -> list[str]:
    """All of a few pairs. Of many, how the closest rivals stand against the choice."""
    if len(pairs) > MOST_PAIRS:
        closest = [each for each in rivals(standings, choice) if each.most_lead is not None][:MOST_RIVALS]
        leads = [(each.team, formatting.points(each.lead), formatting.points(each.most_lead)) for each in closest]
        return _table(("closest rivals", "points above the choice", "at most"), leads) if leads else []
    width = _console().width
    has_levels = any(pair.distractors for pair in pairs)
    sentences = (formatting.printable(sentence(pair, has_levels=has_levels)) for pair in pairs)
    lines = [line for each in sentences for line in wrap(each, width, subsequent_indent="  ", break_on_hyphens=False)]
    return [*lines, ""] if lines else []


def _measures(cells: Sequence[Cell]) -> list[str]:
    """The intervals are left to the report where they do not fit."""
    if len(cells) > MOST_TEAMS or not (names := formatting.measures(cells)[0]):
        return []
    headers = ["", *(cell.team + (f" +{cell.distractors}" if cell.distractors else "") for cell in cells)]
    rows = [[name, *(formatting.figure(cell.metrics.get(name)) for cell in cells)] for name in names]
    if sum(max(map(len, column)) + 2 for column in zip(headers, *rows, strict=True)) > _console().width:
        rows = [[name, *(figure.partition(" ")[0] for figure in figures)] for name, *figures in rows]
    return _table(headers, rows)


def _row(team: str, cell: Cell) -> list[object]:
    return [
        team + (" *" if cell.frontier else ""),
        cell.distractors,
        formatting.percent(cell.score),
        formatting.score_range(cell),
        f"{cell.scored}/{cell.attempted}",
        cell.errors,
        formatting.whole(cell.tokens_per_episode.mean if cell.tokens_per_episode else None),
        formatting.seconds(cell.median_seconds),
    ]
