"""The report's charts, as Vega-Lite specifications, drawn without a browser or a network."""

from collections.abc import Sequence
from math import log10
from textwrap import fill
from typing import Any, Literal

from scrimmage.analysis.comparison import Comparison
from scrimmage.analysis.stats.standings import Standing, Unit
from scrimmage.report.drawing import draw
from scrimmage.report.foremost import foremost_teams, is_chosen
from scrimmage.report.formatting import counted, printable
from scrimmage.util.errors import ScrimmageError

Spec = dict[str, Any]
Point = tuple[str, int, float, float | None, float | None]
"""A team, a level of distractors, a value, and its interval."""

# Okabe and Ito's colours, which colour-blind readers can tell apart, then darker ones for larger sweeps.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933", "#555555"]
MOST_NAMED = 8
"""Of more teams, the frontier's chart names only the foremost."""
LOG_SCALE_FROM = 20
"""The ratio of the highest price to the lowest."""
_WIDTH = 320
"""With its axis, a chart fits a phone."""
_LEGEND_LINE = 52
_LINES = {"labelExpr": "split(datum.label, '\\n')", "labelLimit": 0}
_CENTRED = "-7 * (length(split(datum.label, '\\n')) - 1)"
_CONFIG = {
    "font": "sans-serif",
    "view": {"stroke": None},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal", "gridColor": "#ececec"},
    "legend": {"labelFontSize": 12, "orient": "bottom", "title": None, "rowPadding": 4},
    "title": {"anchor": "start", "fontSize": 14, "offset": 12},
}
_SCORE = {"scale": {"domain": [0, 1]}, "axis": {"format": ".0%", "tickCount": 5}}
# An axis's own `format` rounds by the step between ticks, which turns $0.12 into $0.1.
_LABELS = {
    "cost": "format(datum.value, abs(datum.value * 100 - round(datum.value * 100)) < 1e-9 ? '$,.2f' : '$,.6~r')",
    "tokens": "format(datum.value, datum.value < 1000 ? '~f' : '~s')",
}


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
        "tokens": tokens and against_distractors("Tokens per episode", tokens, teams, {"axis": _price_axis("tokens")}),
        "cost": costs and against_distractors("Cost per episode", costs, teams, {"axis": _price_axis("cost")}),
        "frontier": _frontier(comparison),
    }
    return {name: spec for name, spec in specs.items() if spec}


def against_distractors(
    title: str, points: Sequence[Point], teams: list[str], measure: Spec, *, floor: float | None = None
) -> Spec:
    """A line for each team, or with a single level of distractors, a row for each."""
    several = len({point[1] for point in points}) > 1
    labels = {team: _wrapped(team, _LEGEND_LINE if several else 22) for team in teams}
    teams = list(labels.values())
    fields = ("team", "distractors", "value", "low", "high")
    values = [dict(zip(fields, (labels[team], *figures), strict=True)) for team, *figures in points]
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
        place["y"]["axis"] = _LINES | {"labelBaseline": "middle", "labelOffset": {"expr": _CENTRED}}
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
    heading = {"text": title, "subtitle": "Dashed: the floor"} if floor else title
    if several:
        return _chart(heading, values, layers, height=240)
    row = 30 + 14 * max(team.count("\n") for team in teams)
    return _chart(heading, values, layers, height=row * len(teams) + 20) | {"width": _WIDTH - 80}


def _frontier(comparison: Comparison) -> Spec | None:
    """Drawn from the standings, so that it shows the very figures by which the choice was made."""
    scored = [each for each in comparison.standings if each.score is not None]
    unit: Unit = "tokens" if sum(s.tokens is None for s in scored) < sum(s.cost is None for s in scored) else "cost"
    shown = [each for each in scored if each.price(unit) is not None]
    if len(shown) < 2:
        return None
    plotted = {each.team for each in shown}
    chosen = {each.team: " (choice)" for each in shown if is_chosen(each, comparison.choice)}
    named = foremost_teams(comparison, MOST_NAMED)
    labels = {team: _wrapped(team + chosen.get(team, ""), _LEGEND_LINE) for team in named}
    values = [
        {"team": labels.get(each.team), "score": each.score, "price": each.price(unit), "frontier": each.frontier}
        | {"chosen": each.team in chosen, "shape": "cross" if each.ruled_out else "circle"}
        for each in sorted(shown, key=lambda each: each.team in chosen)  # The last is drawn on top.
    ]
    place = {
        "x": _price(unit, [each.price(unit) or 0 for each in shown]),
        "y": {"field": "score", "type": "quantitative", "title": None, **_SCORE},
    }
    colour = _colour(list(labels.values()), legend=True)
    colour["legend"]["values"] = [label for team, label in labels.items() if team in plotted]
    shape = {"shape": {"field": "shape", "type": "nominal", "scale": None}}
    point = {"type": "point", "filled": True, "angle": 45}

    def layer(test: str, mark: Spec, **more: Spec) -> Spec:
        return {"transform": [{"filter": test}], "mark": mark, "encoding": place | more}

    layers = [
        layer("datum.frontier", {"type": "line", "color": "#888", "interpolate": "step-after"}),
        layer("datum.team == null", point | {"size": 36, "color": "#aaa", "opacity": 0.7}, **shape),
        layer("datum.frontier", {"type": "point", "size": 190, "color": "#555", "strokeWidth": 1}),
        layer("datum.team != null", point | {"size": 90, "opacity": 0.9}, color=colour, **shape),
        layer("datum.chosen", {"type": "point", "size": 380, "color": "#111", "strokeWidth": 2, "opacity": 1}),
        layer(
            "datum.chosen", {"type": "text", "fontWeight": "bold", "fontSize": 12, "dy": -20}, text={"value": "Choice"}
        ),
    ]
    title = f"{'Corrected score' if comparison.search else 'Score'} against {unit}"
    key = _frontier_key(comparison, shown, unnamed=len(plotted - labels.keys()))
    return _chart({"text": title, "subtitle": key}, values, layers, height=220)


def _frontier_key(comparison: Comparison, shown: Sequence[Standing], *, unnamed: int) -> list[str]:
    level, unplotted = shown[0].distractors, len(comparison.standings) - len(shown)
    parts = [
        f"With {counted(level, 'distractor')}." * bool(level),
        "Ringed: on the frontier.",
        f"Grey: {counted(unnamed, 'other team')}." * bool(unnamed),
        "Crosses: ruled out." * any(each.ruled_out for each in shown),
        f"Left out for lack of a figure: {counted(unplotted, 'team')}." * bool(unplotted),
    ]
    return fill(" ".join(filter(None, parts)), 58).splitlines()


def _price(unit: Unit, prices: Sequence[float]) -> Spec:
    title, lowest, highest = f"{unit.capitalize()} per episode", min(prices), max(prices)
    place = {"field": "price", "type": "quantitative"}
    if not lowest or highest / lowest < LOG_SCALE_FROM:
        return place | {"title": title, "axis": _price_axis(unit), "scale": {"domain": [0, highest * 1.1 or 1]}}
    ends, steps = (lowest / 1.5, highest * 1.5), (1, 3) if highest / lowest < 300 else (1,)
    ticks = [step * 10.0**power for power in range(int(log10(lowest)) - 1, int(log10(highest)) + 2) for step in steps]
    axis = _price_axis(unit) | {"values": [tick for tick in ticks if ends[0] <= tick <= ends[1]], "tickCount": 20}
    return place | {"title": f"{title} (log scale)", "axis": axis, "scale": {"type": "log", "domain": list(ends)}}


def _price_axis(unit: Unit) -> Spec:
    return {"labelExpr": _LABELS[unit], "tickCount": 5, "labelSeparation": 6}


def _wrapped(name: str, width: int) -> str:
    """Never cut short: long names often differ only at the end."""
    return fill(name, width, break_on_hyphens=False)


def _colour(teams: list[str], *, legend: bool) -> Spec:
    colours = [COLOURS[index % len(COLOURS)] for index in range(len(teams))]
    colour: Spec = {"field": "team", "type": "nominal", "scale": {"domain": teams, "range": colours}}
    columns = max(1, min(3, _LEGEND_LINE // (4 + max(map(len, teams), default=0))))
    key = {"symbolOpacity": 1, "symbolType": "circle", "columns": columns, **_LINES}
    return colour | {"legend": key if legend else None}


def _chart(title: object, values: Sequence[Any], layers: Sequence[Any], *, height: int) -> Spec:
    return {
        "title": title,
        "width": _WIDTH,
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
