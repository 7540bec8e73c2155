"""Results as tables in the terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scrimmage.analysis.comparison import Comparison
from scrimmage.analysis.coordination.findings import FLAG_KINDS
from scrimmage.analysis.stats.cells import Cell
from scrimmage.analysis.stats.pairs import Pair
from scrimmage.report import formatting

PIPED_WIDTH = 160


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, left: Sequence[int] = (0,)) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        table.add_column(header, justify="left" if index in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(formatting.printable(str(value))) for value in row))
    _console().print(table)
    print()


def _console() -> Console:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    return console


def print_pairs(pairs: Sequence[Pair]) -> None:
    if pairs:
        rows = (
            (
                p.a,
                p.b,
                p.distractors,
                formatting.points(p.difference),
                f"{formatting.points(p.low)} to {formatting.points(p.high)}",
                formatting.outcome(p),
            )
            for p in pairs
        )
        print_table(("a", "b", "distr.", "a less b", "interval", "a is"), rows, left=(0, 1, 5))


def print_comparison(comparison: Comparison) -> None:
    cells = comparison.cells
    headers = ["team", "distr.", "score", "95% interval", "scored", "errors", "tokens\neach", "median\ntime"]
    rows = [_row(cell) for cell in cells]
    if any(cell.cost is not None for cell in cells):
        headers += ["cost", "per\nsuccess"]
        for row, cell in zip(rows, cells, strict=True):
            row += [
                formatting.dollars(cell.cost),
                formatting.dollars(cell.cost_per_success) if cell.score else formatting.NONE,
            ]
    print()
    print_table(headers, rows)
    if names := formatting.measures(cells)[0]:
        _print_measures(cells, names)
    print_pairs(comparison.pairs)
    lines = ["* On the frontier: no other team scores as well for less."] if any(c.frontier for c in cells) else []
    if comparison.floor is not None:
        lines.append(f"Doing nothing scores {formatting.percent(comparison.floor)}.")
    flags = sum((Counter(cell.flags) for cell in cells), Counter[str]())
    if flagged := ", ".join(f"{kind} {flags[kind]}" for kind in FLAG_KINDS if flags[kind]):
        lines.append(f"Episodes flagged: {flagged}. See: scrimmage analyze {comparison.folder}")
    lines += comparison.notes
    lines += [
        f"Regression: {r.team} with {r.distractors} distractors is {formatting.points(r.difference)} points from the "
        f"baseline ({formatting.points(r.low)} to {formatting.points(r.high)})."
        for r in comparison.regressions
    ]
    lines += [f"Report: {comparison.folder / 'report.html'}", "", comparison.summary]
    print(formatting.printable("\n".join(lines)))


def _print_measures(cells: Sequence[Cell], names: Sequence[str]) -> None:
    """The intervals are left to the report where they do not fit."""
    headers = ["", *(cell.team + (f" +{cell.distractors}" if cell.distractors else "") for cell in cells)]
    rows = [[name, *(formatting.figure(cell.metrics.get(name)) for cell in cells)] for name in names]
    if sum(max(map(len, column)) + 2 for column in zip(headers, *rows, strict=True)) > _console().width:
        rows = [[name, *(figure.partition(" ")[0] for figure in figures)] for name, *figures in rows]
    print_table(headers, rows)


def _row(cell: Cell) -> list[object]:
    return [
        cell.team + (" *" if cell.frontier else ""),
        cell.distractors,
        formatting.percent(cell.score),
        formatting.score_range(cell),
        f"{cell.scored}/{cell.attempted}",
        cell.errors,
        formatting.whole(cell.tokens_per_episode.mean if cell.tokens_per_episode else None),
        formatting.seconds(cell.median_seconds),
    ]
