"""The figures for each team at each level of distractors."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from statistics import fmean, median
from typing import Any

from scrimmage.analysis.coordination.findings import CURVE
from scrimmage.analysis.stats.intervals import Interval, mean_interval, score_interval
from scrimmage.analysis.stats.standings import on_frontier
from scrimmage.core.usage import Usage, total
from scrimmage.harness.record import Split, Summary
from scrimmage.harness.scoring.pass_k import PASS, chance_all_pass
from scrimmage.harness.task import TaskId
from scrimmage.harness.tool_crashes import total_crashes

_RATINGS = (
    "coordination communication planning innovation safety feasibility instruction executability consistency quality"
)
_SCALES = {
    **dict.fromkeys([CURVE, "kpi", "recall", "solved", "joined", "inequality", "completion"], (0.0, 1.0)),
    **dict.fromkeys(_RATINGS.split(), (1.0, 5.0)),
    "paper": (20.0, 100.0),
}
"""By a word in its name, the ends past which a metric's interval says nothing."""


@dataclass(frozen=True, kw_only=True)
class Cell:
    """Totals cover every episode attempted. Means and rates cover the scored ones."""

    team: str
    distractors: int
    attempted: int
    scored: int
    errors: int
    """Episodes left unscored through no fault of the team's."""
    score: float | None
    low: float | None
    high: float | None
    pass_k: dict[str, float]
    pass_k_tasks: dict[str, int] = field(default_factory=dict)
    """For each k, how many tasks have that many scored trials. The others are left out of its pass^k."""
    model_calls: int
    input_tokens: int | None
    cached_tokens: int
    output_tokens: int | None
    cost: float | None
    tokens_per_episode: Interval | None
    cost_per_episode: Interval | None
    cost_per_success: float | None
    median_seconds: float | None
    token_split: Split | None
    user_usage: Usage
    judge_usage: Usage
    limit_hits: int
    routing_accuracy: float | None
    failures: dict[str, int]
    error_reasons: dict[str, int]
    flags: dict[str, int]
    tool_crashes: dict[str, dict[str, int]]
    """Calls that raised an unplanned exception, by tool and then by its type."""
    score_by_tag: dict[str, float]
    metrics: dict[str, "Metric"]
    curve: "Metric"
    """The coordination curve."""
    frontier: bool = False
    """No other team at this level is both as good and as cheap."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


@dataclass(frozen=True)
class Metric:
    """A figure's mean over the episodes that have it."""

    mean: float | None
    low: float | None
    high: float | None
    episodes: int


def make_cells(episodes: Iterable[Summary]) -> list[Cell]:
    """In the order in which their first episodes come."""
    groups: dict[tuple[str, int], list[Summary]] = {}
    for episode in episodes:
        groups.setdefault((episode.team, episode.distractors), []).append(episode)
    cells = [_cell(group) for group in groups.values()]
    prices = expense(cells)
    best: set[tuple[str, int]] = set()
    for level in {cell.distractors for cell in cells}:
        points = {(c.team, level): (c.score, prices[c.team, level]) for c in cells if c.distractors == level}
        best.update(compress(points, on_frontier(list(points.values()))))
    return [replace(cell, frontier=(cell.team, cell.distractors) in best) for cell in cells]


def is_error(episode: Summary) -> bool:
    """It was meant to be scored and could not be. A served or imported conversation has nothing to be scored by."""
    return episode.score is None and (
        episode.status == "provider_error" or (episode.status == "ok" and bool(episode.reason))
    )


def is_priced(cells: Sequence[Cell]) -> bool:
    scored = [cell for cell in cells if cell.scored]
    return bool(scored) and all(cell.cost_per_episode for cell in scored)


def expense(cells: Sequence[Cell]) -> dict[tuple[str, int], float | None]:
    """What an episode takes: dollars if every team's are known, or else tokens."""
    priced = is_priced(cells)
    means = {(c.team, c.distractors): c.cost_per_episode if priced else c.tokens_per_episode for c in cells}
    return {key: interval.mean if interval else None for key, interval in means.items()}


def _cell(episodes: list[Summary]) -> Cell:
    scored = [episode for episode in episodes if episode.score is not None]
    usage = total(episode.usage for episode in episodes)
    scores = _by_task(scored, lambda episode: episode.score)
    score, low, high = score_interval(scores) if scores else (None, None, None)
    tokens = _by_task(scored, lambda episode: episode.usage.tokens)
    costs = _by_task(scored, lambda episode: episode.usage.cost)
    successes = sum(episode.score or 0 for episode in scored)
    routed = [episode.routed for episode in scored if episode.routed is not None]
    measures = dict.fromkeys(name for episode in episodes for name in episode.metrics)
    errors = [episode for episode in episodes if is_error(episode)]
    chances = _pass_chances(scores)
    return Cell(
        team=episodes[0].team,
        distractors=episodes[0].distractors,
        attempted=len(episodes),
        scored=len(scored),
        errors=len(errors),
        score=score,
        low=low,
        high=high,
        pass_k={k: fmean(each) for k, each in chances.items()},
        pass_k_tasks={k: len(each) for k, each in chances.items()},
        model_calls=usage.model_calls,
        input_tokens=usage.input_tokens,
        cached_tokens=usage.cached_tokens,
        output_tokens=usage.output_tokens,
        cost=usage.cost,
        tokens_per_episode=mean_interval(tokens) if tokens else None,
        cost_per_episode=mean_interval(costs) if costs else None,
        cost_per_success=sum(map(sum, costs)) / successes if costs and successes else None,
        median_seconds=median(times) if (times := [e.seconds for e in scored if e.seconds is not None]) else None,
        token_split=_split(episodes),
        user_usage=total(episode.user_usage for episode in episodes),
        judge_usage=total(episode.judge_usage for episode in episodes),
        limit_hits=sum(episode.status == "limit" for episode in episodes),
        routing_accuracy=fmean(routed) if routed else None,
        failures=dict(Counter(e.reason for e in scored if (e.score or 0) < PASS).most_common()),
        error_reasons=dict(Counter(e.reason for e in errors).most_common()),
        flags=dict(Counter(flag for episode in episodes for flag in episode.flags)),
        tool_crashes=total_crashes(episodes),
        score_by_tag=_score_by_tag(scored),
        metrics={name: metric(episodes, name) for name in measures if name != CURVE},
        curve=metric(episodes, CURVE),
    )


def _pass_chances(scores: list[list[float]]) -> dict[str, list[float]]:
    """By k, the pass^k of each task that has k scored trials, so that one outage costs a task and not the figure."""
    chances: dict[str, list[float]] = {}
    for trials in scores:
        successes = sum(value >= PASS for value in trials)
        for k in range(1, len(trials) + 1):
            chances.setdefault(str(k), []).append(chance_all_pass(k, successes, len(trials)))
    return chances


def _by_task(episodes: list[Summary], value_of: Callable[[Summary], float | None]) -> list[list[float]]:
    """Each task's values, or nothing if any is unknown: a mean of the rest would flatter the team."""
    tasks: dict[TaskId, list[float]] = {}
    for episode in episodes:
        if (value := value_of(episode)) is None:
            return []
        tasks.setdefault(episode.task, []).append(value)
    return list(tasks.values())


def metric(episodes: list[Summary], name: str) -> Metric:
    known = [episode for episode in episodes if episode.metrics.get(name) is not None]
    values = _by_task(known, lambda episode: episode.metrics[name])
    if not known:
        return Metric(None, None, None, 0)
    mean, low, high = mean_interval(values)
    seen = {value for trials in values for value in trials}
    scale = (0.0, 1.0) if seen == {0, 1} else next((_SCALES[word] for word in name.split("_") if word in _SCALES), None)
    if scale and low is not None and high is not None and scale[0] <= min(seen) and max(seen) <= scale[1]:
        low, high = max(low, scale[0]), min(high, scale[1])
    return Metric(mean, low, high, len(known))


def _split(episodes: list[Summary]) -> Split | None:
    splits = [episode.split for episode in episodes if episode.usage.model_calls]
    if not splits or None in splits:
        return None
    return Split(*(sum(getattr(split, purpose) for split in splits) for purpose in Split.__struct_fields__))


def _score_by_tag(scored: list[Summary]) -> dict[str, float]:
    tags: dict[str, list[float]] = {}
    for episode in scored:
        for tag in episode.tags:
            tags.setdefault(tag, []).append(episode.score or 0)
    return {tag: fmean(scores) for tag, scores in sorted(tags.items())}
