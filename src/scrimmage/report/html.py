"""report.html: one file with no scripts, which can be mailed or attached."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, pvariance

from scrimmage.analysis.comparison import Comparison
from scrimmage.analysis.coordination.findings import FLAG_KINDS
from scrimmage.analysis.stats.cells import is_error
from scrimmage.harness.record import Summary
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.task import TaskId
from scrimmage.report import formatting
from scrimmage.report.charts import ChartError, charts, svg
from scrimmage.util.atomic import replacing
from scrimmage.util.errors import ScrimmageError

MAX_GRID_ROWS = 1000
MAX_PASS_K = 8


@dataclass(frozen=True)
class Square:
    """One task under one team."""

    score: float | None
    text: str
    reasons: str


def write_report(comparison: Comparison) -> Path:
    page = render_report(comparison)
    path = comparison.folder / "report.html"
    try:
        with replacing(path) as partial:
            partial.write_text(page, encoding="utf-8")
    except OSError as error:
        raise ScrimmageError(f"Cannot write {path}: {error.strerror}. The episodes are kept.") from None
    return path


def render_report(comparison: Comparison) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("scrimmage.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    grid = _grid(comparison)
    try:
        drawn = {name: svg(spec) for name, spec in charts(comparison).items()}
    except ChartError as error:
        drawn = {}
        comparison.notes.append(f"The report has no charts. {error} Lift it, and run `scrimmage report`.")
    return environment.get_template("report.html").render(
        comparison=comparison,
        cells=comparison.cells,
        formatting=formatting,
        charts=drawn,
        ks=sorted({k for cell in comparison.cells for k in cell.pass_k}, key=int)[:MAX_PASS_K],
        tags=sorted({tag for cell in comparison.cells for tag in cell.score_by_tag}),
        flag_kinds=FLAG_KINDS,
        grid=grid[:MAX_GRID_ROWS],
        task_count=len(grid),
    )


def _grid(comparison: Comparison) -> list[tuple[TaskId, list[Square]]]:
    """The tasks on which teams differ most come first."""
    tasks: dict[TaskId, dict[tuple[str, int], list[Summary]]] = {}
    for episode in comparison.episodes:
        tasks.setdefault(episode.task, {}).setdefault((episode.team, episode.distractors), []).append(episode)
    rows = [
        (task, [_square(played.get((cell.team, cell.distractors), [])) for cell in comparison.cells])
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
