"""The report's charts, as Vega-Lite specifications, drawn without a browser or a network."""

from collections.abc import Sequence
from typing import Any, Literal

from scrimmage.analysis.comparison import Comparison
from scrimmage.analysis.stats.cells import Cell, expense, is_priced
from scrimmage.report.drawing import draw
from scrimmage.report.formatting import printable
from scrimmage.util.errors import ScrimmageError

Spec = dict[str, Any]
Point = tuple[str, int, float, float | None, float | None]
"""A team, a level of distractors, a value, and its interval."""

# Okabe and Ito's colours, which colour-blind readers can tell apart, then darker ones for larger sweeps.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933", "#555555"]
_CONFIG = {
    "font": "sans-serif",
    "view": {"stroke": None},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal", "gridColor": "#ececec"},
    "legend": {"labelFontSize": 12, "orient": "bottom", "title": None, "columns": 3},
    "title": {"anchor": "start", "fontSize": 14, "offset": 12},
}
_SCORE = {"scale": {"domain": [0, 1]}, "axis": {"format": ".0%", "tickCount": 5}}


class ChartError(ScrimmageError):
    pass


def charts(comparison: Comparison) -> dict[str, Spec]:
    """By name, those for which there is data."""
    cells, teams = comparison.cells, list(dict.fromkeys(cell.team for cell in comparison.cells))
    scores = [(c.team, c.distractors, c.score, c.low, c.high) for c in cells if c.score is not None]
    tokens = [(c.team, c.distractors, *c.tokens_per_episode) for c in cells if c.tokens_per_episode]
    costs = [(c.team, c.distractors, *c.cost_per_episode) for c in cells if c.cost_per_episode]
    specs = {
        "score": scores and against_distractors("Score", scores, teams, _SCORE, floor=comparison.floor),
        "tokens": tokens and against_distractors("Tokens per episode", tokens, teams, {"axis": {"format": "~s"}}),
        "cost": costs and against_distractors("Cost per episode", costs, teams, {"axis": {"format": "$~r"}}),
        "frontier": _frontier(cells, teams),
    }
    return {name: spec for name, spec in specs.items() if spec}


def against_distractors(
    title: str, points: Sequence[Point], teams: list[str], measure: Spec, *, floor: float | None = None
) -> Spec:
    """A line for each team, or with a single level of distractors, a row for each."""
    values = [dict(zip(("team", "distractors", "value", "low", "high"), point, strict=True)) for point in points]
    several = len({point[1] for point in points}) > 1
    along = "y" if several else "x"
    place: Spec = {"color": _colour(teams, legend=several)}
    if several:
        place["x"] = {
            "field": "distractors",
            "type": "ordinal",
            "title": "Distractor domains",
            "axis": {"labelAngle": 0},
        }
        place["x"]["scale"] = {"type": "band", "paddingInner": 0.7, "paddingOuter": 0.2}
        place["xOffset"] = {"field": "team", "sort": teams}
    else:
        place["y"] = {"field": "team", "type": "nominal", "sort": teams, "title": None}
    value = {"field": "value", "type": "quantitative", "title": None, **measure}
    layers: list[Spec] = [
        {
            "mark": {"type": "rule", "strokeWidth": 2, "opacity": 0.45},
            "encoding": place | {along: value | {"field": "low"}, f"{along}2": {"field": "high"}},
        },
        {"mark": {"type": "point", "filled": True, "size": 70, "opacity": 1}, "encoding": place | {along: value}},
    ]
    if several:
        layers.append({"mark": "line", "encoding": place | {along: value}})
    if floor:
        line = {"type": "rule", "strokeDash": [4, 4], "color": "#666"}
        layers.append({"data": {"values": [{"value": floor}]}, "mark": line, "encoding": {along: value}})
    heading = {"text": title, "subtitle": "Dashed: doing nothing"} if floor else title
    return _chart(heading, values, layers, height=240 if several else 30 * len(teams) + 20)


def _frontier(cells: list[Cell], teams: list[str]) -> Spec | None:
    prices, priced = expense(cells), is_priced(cells)
    level = max((cell.distractors for cell in cells), default=0)
    values = [
        {"team": cell.team, "score": cell.score, "price": prices[cell.team, level], "frontier": cell.frontier}
        for cell in cells
        if cell.distractors == level and cell.score is not None and prices[cell.team, level] is not None
    ]
    if len(values) < 2:
        return None
    unit = "Cost" if priced else "Tokens"
    axis = {"format": "$~r" if priced else "~s", "tickCount": 5}
    place = {
        "x": {"field": "price", "type": "quantitative", "title": f"{unit} per episode", "axis": axis},
        "y": {"field": "score", "type": "quantitative", "title": None, **_SCORE},
    }
    best = [{"filter": "datum.frontier"}]
    layers = [
        {"transform": best, "mark": {"type": "line", "color": "#999", "interpolate": "step-after"}, "encoding": place},
        {
            "transform": best,
            "mark": {"type": "point", "size": 300, "color": "#333", "strokeWidth": 1},
            "encoding": place,
        },
        {
            "mark": {"type": "point", "filled": True, "size": 90, "opacity": 0.9},
            "encoding": place | {"color": _colour(teams, legend=True)},
        },
    ]
    title = {"text": f"Score against {unit.lower()}", "subtitle": f"{level} distractors. Ringed: on the frontier"}
    return _chart(title, values, layers, height=240)


def _colour(teams: list[str], *, legend: bool) -> Spec:
    colours = [COLOURS[index % len(COLOURS)] for index in range(len(teams))]
    colour = {"field": "team", "type": "nominal", "scale": {"domain": teams, "range": colours}}
    return colour | ({"legend": {"symbolOpacity": 1, "symbolType": "circle"}} if legend else {"legend": None})


def _chart(title: object, values: Sequence[Any], layers: Sequence[Any], *, height: int) -> Spec:
    return {
        "title": title,
        "width": 380,
        "height": height,
        "data": {"values": values},
        "layer": layers,
        "config": _CONFIG,
    }


def svg(spec: Spec) -> str:
    return _drawn(spec, "svg").decode()


def png(spec: Spec) -> bytes:
    return _drawn(spec, "png")


def _drawn(spec: Spec, kind: Literal["svg", "png"]) -> bytes:
    try:
        return draw(_drawable(spec), kind)
    except (OSError, RuntimeError) as error:
        raise ChartError(
            f"A chart could not be drawn ({error}). The usual cause is a limit on memory, such as ulimit -v."
        ) from None


def _drawable(part: Any) -> Any:
    """vl-convert aborts on a character that XML does not allow."""
    if isinstance(part, dict):
        return {key: _drawable(value) for key, value in part.items()}
    if isinstance(part, list):
        return [_drawable(item) for item in part]
    return printable(part) if isinstance(part, str) else part
