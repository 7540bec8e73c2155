"""`calibrate`: gather the labels, ask the judges for theirs, and measure who agrees with whom."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scrimmage.analysis.calibration import agreement
from scrimmage.analysis.calibration.agreement import Level, estimate
from scrimmage.analysis.calibration.baselines import baseline_hits
from scrimmage.analysis.calibration.labels import Item, Labels
from scrimmage.analysis.calibration.public import read_public
from scrimmage.analysis.calibration.table import read_labels
from scrimmage.analysis.coordination.stepwise_judge import STEP_BY_STEP
from scrimmage.analysis.judging import Judging, Sitting
from scrimmage.analysis.stats.cells import Metric
from scrimmage.analysis.stats.intervals import Floats
from scrimmage.core.model import Model
from scrimmage.harness.scoring.judge import Judge
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import run_to_end

RELIABLE, TENTATIVE = 0.8, 0.667
"""Krippendorff's thresholds for alpha."""
ENOUGH_IF_PERFECT = 30
"""Items on which two raters never differ. By the rule of three, they then differ on under one in ten."""


@dataclass(frozen=True)
class Figure:
    value: float | None
    """None where it is undefined, as kappa is when everyone always gives one label."""
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Agreement:
    """Of two raters, on the items that both rated."""

    a: str
    b: str
    items: int
    exact: Figure
    kappa: Figure
    alpha: Figure
    verdict: str
    linear_kappa: Figure | None = None
    quadratic_kappa: Figure | None = None
    spearman: Figure | None = None
    baseline: str | None = None
    """The blind baseline that most often gives `a`'s label on these items. None when `a` is a judge that was asked."""
    over_baseline: Figure | None = None
    """`exact`, less that baseline's share."""


@dataclass(frozen=True)
class BlindBaseline:
    """How often a rule that reads nothing gives a rater's label."""

    name: str
    rater: str
    items: int
    exact: Figure


@dataclass(frozen=True)
class Aspect:
    name: str
    level: Level
    alpha: Figure
    """Of all the raters together."""
    pairs: list[Agreement]
    baselines: list[BlindBaseline]


@dataclass(frozen=True)
class Calibration:
    items: int
    raters: list[str]
    aspects: list[Aspect]
    judges: list[Judging]


def calibrate(
    source: Path,
    *,
    judges: Sequence[Model] = (),
    question: str = "",
    raters: Sequence[str] = (),
    order: Sequence[str] = (),
    level: Level | None = None,
    sample: int | None = None,
    step_by_step: bool = False,
) -> Calibration:
    labels = read_public(source, step_by_step=step_by_step)
    is_blame = bool(labels and "step" in labels.aspects)
    if step_by_step and not (is_blame and judges):
        raise InputError("--step-by-step is for a judge of Who&When's runs. Name those runs and a --judge-model.")
    if labels and (question or raters or order or level):
        raise InputError("This data set brings its own question and scale. Give only --judge-model and --sample.")
    if not labels and bool(judges) != bool(question):
        raise InputError("A judge needs both --judge-model and --question, which says what to decide of each text.")
    labels = labels or read_labels(source, raters, order, level, question)
    names = list(labels.raters)
    if len(names) + len(judges) < 2 and not is_blame:
        raise InputError(f"{source.name} has only one rater's labels. Add another's, or name a judge: --judge-model M")
    items = labels.items
    if not (judges or is_blame) and not any(len(item.labels) > 1 for item in items):
        raise InputError(f"No item of {source.name} has labels from two raters. Have them rate the same items.")
    if sample is not None and sample < len(items):
        items = random.Random(0).sample(items, sample)
    sittings = []
    for model in judges:
        name = model.name + STEP_BY_STEP * step_by_step
        while name in names:  # The same judge twice shows how far it agrees with itself.
            name += " again"
        names.append(name)
        sittings.append(run_to_end(_ask(model, name, items)))
    rated = Labels(items, names, labels.aspects)
    # A baseline is set against the labels that the file brought. The last of its raters is no other's reference.
    references = labels.raters if judges or is_blame else labels.raters[:-1]
    return Calibration(len(items), names, [_aspect(rated, name, references) for name in rated.aspects], sittings)


async def _ask(model: Model, name: str, items: list[Item]) -> Judging:
    async def ask(judge: Judge, item: Item) -> None:
        if item.ask and (answer := await item.ask(judge)):
            item.labels[name] = answer

    asked, sitting = [item for item in items if item.ask], Sitting(model)
    await sitting.ask_each(asked, ask)
    return Judging(name, len(asked), sum(name not in item.labels for item in asked), sitting.usage, sitting.problem)


def _aspect(labels: Labels, name: str, references: list[str]) -> Aspect:
    level, ratings = labels.aspects[name], _matrix(labels, name)
    groups = None if labels.items[0].group is None else np.array([item.group for item in labels.items])
    statistics = {"exact": agreement.exact, "kappa": agreement.kappa, "alpha": agreement.alpha(level)}
    if level != "nominal":
        statistics |= {s.__name__: s for s in (agreement.linear_kappa, agreement.quadratic_kappa, agreement.spearman)}
    compared = (~np.isnan(ratings)).sum(axis=1) >= min(2, len(labels.raters))
    hits = {rater: baseline_hits(labels.items, rater, name, compared.tolist()) for rater in references}
    pairs = []
    for (left, a), (right, b) in combinations(enumerate(labels.raters), 2):
        found = {key: estimate(statistic, ratings[:, [left, right]], groups) for key, statistic in statistics.items()}
        figures = {key: _figure(metric) for key, metric in found.items()}
        baseline, lead = _over_best(hits.get(a, {}), ratings[:, [left, right]], groups)
        items, verdict = found["exact"].episodes, _verdict(found["alpha"])
        pairs.append(Agreement(a, b, items=items, verdict=verdict, baseline=baseline, over_baseline=lead, **figures))
    overall = pairs[0].alpha if len(pairs) == 1 else _figure(estimate(statistics["alpha"], ratings, groups))
    shares = ((rule, rater, _mean(chances, groups)) for rater in hits for rule, chances in hits[rater].items())
    baselines = [BlindBaseline(rule, rater, share.episodes, _figure(share)) for rule, rater, share in shares]
    return Aspect(name, level, overall, pairs, baselines)


def _over_best(
    hits: dict[str, Floats], pair: Floats, groups: NDArray[np.int64] | None
) -> tuple[str, Figure] | tuple[None, None]:
    """Item by item, and only on those that both rated, so that a judge gains nothing by skipping hard ones."""
    both = ~np.isnan(pair).any(axis=1)
    if not (hits and both.any()):
        return None, None
    best = max(hits, key=lambda rule: hits[rule][both].sum())
    return best, _figure(_mean(np.where(both, (pair[:, 0] == pair[:, 1]) - hits[best], np.nan), groups))


def _mean(values: Floats, groups: NDArray[np.int64] | None) -> Metric:
    return estimate(agreement.mean, np.column_stack([values, values]), groups)


def _matrix(labels: Labels, name: str) -> Floats:
    given = [[item.labels.get(rater, {}).get(name, np.nan) for rater in labels.raters] for item in labels.items]
    if labels.aspects[name] == "nominal":
        codes: dict[object, float] = {np.nan: np.nan}
        given = [[codes.setdefault(label, len(codes)) for label in row] for row in given]
    return np.array(given, dtype=float)


def _figure(metric: Metric) -> Figure:
    return Figure(metric.mean, metric.low, metric.high)


def _verdict(alpha: Metric) -> str:
    if alpha.low is None or alpha.high is None:
        return "reliable" if alpha.mean == 1 and alpha.episodes >= ENOUGH_IF_PERFECT else "undecided"
    if alpha.low >= TENTATIVE:
        return "reliable" if alpha.low >= RELIABLE else "tentative"
    return "unreliable" if alpha.high < TENTATIVE else "undecided"
