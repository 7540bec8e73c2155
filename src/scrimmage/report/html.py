"""report.html: one file with no scripts, which can be mailed or attached."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from scrimmage.analysis.comparison import Comparison
from scrimmage.analysis.coordination.findings import FLAG_KINDS
from scrimmage.analysis.failures.causes import TITLES
from scrimmage.analysis.failures.groups import FailureGroup, failed_episodes, group_failures
from scrimmage.analysis.search.results import SearchResults
from scrimmage.analysis.stats.cells import Cell
from scrimmage.analysis.stats.pairs import Pair
from scrimmage.harness.store import Store
from scrimmage.report import formatting
from scrimmage.report.charts import MOST_NAMED, ChartError, charts, svg
from scrimmage.report.foremost import foremost_teams
from scrimmage.report.improvement import improvement_notes
from scrimmage.report.next_commands import next_commands
from scrimmage.report.pairs import leader_first, sentence
from scrimmage.report.task_grid import task_grid
from scrimmage.util.atomic import replacing
from scrimmage.util.errors import ScrimmageError

if TYPE_CHECKING:
    import jinja2

FILE_NAME = "report.html"
MOST_GRID_ROWS = 1000
MOST_GRID_TEAMS = 16
MOST_PAIRS = 30
MOST_PASS_K = 8
SEARCH_PERIODS = 20

_OUT_OF_DATE = (
    b'<body><p class="alert">This report is out of date. A later run began in its folder, and is still going or was '
    b"stopped. <code>scrimmage report</code> on the folder shows how far it got.</p>"
)


def write_report(comparison: Comparison) -> Path:
    page, path = render_report(comparison), comparison.folder / FILE_NAME
    try:
        with replacing(path) as partial:
            partial.write_text(page, encoding="utf-8")
    except OSError as error:
        raise ScrimmageError(f"Cannot write {path}: {error.strerror}. The episodes are kept.") from None
    return path


def mark_out_of_date(folder: Path) -> None:
    """For the start of a sweep: one that is killed cannot rewrite the report that an earlier one left."""
    with suppress(OSError):
        page = (folder / FILE_NAME).read_bytes()
        if _OUT_OF_DATE not in page:
            with replacing(folder / FILE_NAME) as partial:
                partial.write_bytes(page.replace(b"<body>", _OUT_OF_DATE, 1))


def render_report(comparison: Comparison) -> str:
    drawn, gridded = _drawn(comparison), _foremost_cells(comparison, MOST_GRID_TEAMS)
    grid = task_grid(comparison.episodes, gridded)
    trials = max(Counter((e.team, e.distractors, e.task) for e in comparison.episodes).values(), default=1)
    template = _templates().get_template("report.html")
    return template.render(
        comparison=comparison,
        headline=_headline(comparison),
        commands=next_commands(comparison),
        charts=drawn,
        most_charted=MOST_NAMED,
        groups=_failure_groups(comparison),
        pairs=_pairs(comparison),
        periods=_spending_by_period(comparison.search) if comparison.search else {},
        cells=_in_table_order(comparison),
        ks=[str(k + 1) for k in range(min(trials, MOST_PASS_K))],
        tags=sorted({tag for cell in comparison.cells for tag in cell.score_by_tag}),
        gridded=gridded,
        grid=grid[:MOST_GRID_ROWS],
        task_count=len(grid),
    )


def _templates() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("scrimmage.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"formatting": formatting, "flag_kinds": FLAG_KINDS, "cause_titles": TITLES}
    environment.globals |= {"sentence": sentence, "improvement_notes": improvement_notes}
    return environment


def _headline(comparison: Comparison) -> str:
    choice, improvement = comparison.choice, comparison.improvement
    if comparison.gate and not comparison.gate.met:
        return "The gate fails"
    if improvement and not improvement.is_finished:
        return "No verdict yet"
    if not choice:
        return "No team is chosen"
    if improvement:
        return (
            f"Ship the rewrite of {improvement.record.team}" if improvement.adopted else f"Keep {choice.team} as it is"
        )
    return f"Ship {choice.team}" if choice.proven else f"Best bet: {choice.team}"


def _drawn(comparison: Comparison) -> dict[str, str]:
    specs = charts(replace(comparison, cells=_foremost_cells(comparison, MOST_NAMED)))
    if comparison.search:  # The others show plain means, which flatter a search's leaders.
        specs = {name: spec for name, spec in specs.items() if name == "frontier"}
    try:
        return {name: svg(spec) for name, spec in specs.items()}
    except ChartError as error:
        comparison.notes.append(f"The report has no charts. {error} Lift it, and run `scrimmage report`.")
        return {}


def _foremost_cells(comparison: Comparison, most: int) -> list[Cell]:
    teams = foremost_teams(comparison, most)
    return sorted((cell for cell in comparison.cells if cell.team in teams), key=lambda c: teams.index(c.team))


def _in_table_order(comparison: Comparison) -> list[Cell]:
    """By level, the choice first and then the best score."""
    chosen = comparison.choice and comparison.choice.team
    return sorted(comparison.cells, key=lambda c: (c.distractors, c.team != chosen, c.score is None, -(c.score or 0)))


def _failure_groups(comparison: Comparison) -> list[FailureGroup]:
    with Store(comparison.folder) as store:
        return group_failures(failed_episodes(store, comparison.episodes))


def _pairs(comparison: Comparison) -> list[Pair]:
    """The choice's come first, with its closest rivals at the top. Of many pairs, there are no others."""
    pairs, choice = comparison.pairs, comparison.choice
    if not choice:
        return [leader_first(pair) for pair in pairs[:MOST_PAIRS]]
    own = [pair for pair in pairs if choice.team in (pair.a, pair.b)]
    own.sort(
        key=lambda p: (p.distractors != choice.distractors, p.distractors, p.low if p.a == choice.team else -p.high)
    )
    others = [pair for pair in pairs if choice.team not in (pair.a, pair.b)] if len(pairs) <= MOST_PAIRS else []
    return [leader_first(pair) for pair in own + others]


def _spending_by_period(search: SearchResults) -> dict[str, list[float]]:
    """For each team, its share of each equal part of the money, in the order in which it was spent."""
    shares = {each.team: [0.0] * SEARCH_PERIODS for each in search.tried}
    if not search.steps or not (size := search.steps[-1].spent / SEARCH_PERIODS):
        return shares
    start = 0.0
    for step in search.steps:
        end = step.spent / size
        for period in range(int(start), min(int(end) + 1, SEARCH_PERIODS)):
            shares[step.team][period] += min(end, period + 1) - max(start, period)
        start = end
    return shares
