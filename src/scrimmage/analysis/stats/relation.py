"""How measures of coordination go with task success, across episodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from scrimmage.analysis.coordination.findings import CURVE
from scrimmage.analysis.stats.cells import Metric, metric
from scrimmage.analysis.stats.intervals import Floats
from scrimmage.harness.record import Summary
from scrimmage.harness.scoring.pass_k import PASS

MIN_TASKS = 5
MEASURES = (CURVE, "kpi", "coordination", "communication", "planning", "messages", "transfers", "joined_a_team")


@dataclass(frozen=True)
class Relation:
    measure: str
    episodes: int
    passed: Metric
    """Its mean over the episodes that passed."""
    failed: Metric
    correlation: Metric
    """Spearman's, with the score."""


def relations(episodes: Sequence[Summary]) -> list[Relation]:
    scored = [episode for episode in episodes if episode.score is not None]
    found = []
    sides = dict.fromkeys(name for episode in scored for name in episode.metrics if name.startswith(f"{CURVE}_"))
    for name in (*MEASURES, *sides):
        if known := [episode for episode in scored if episode.metrics.get(name) is not None]:
            passed, failed = ([e for e in known if ((e.score or 0) >= PASS) is wanted] for wanted in (True, False))
            found.append(Relation(name, len(known), metric(passed, name), metric(failed, name), _spearman(known, name)))
    return found


def _spearman(episodes: list[Summary], name: str) -> Metric:
    """Episodes of one task are alike, so the interval comes from leaving out one task at a time."""
    x, y = _ranks([e.metrics[name] for e in episodes]), _ranks([e.score for e in episodes])
    tasks = np.unique([str(episode.task) for episode in episodes], return_inverse=True)[1]
    sums = np.array([np.bincount(tasks, part) for part in (np.ones(len(x)), x, y, x * x, y * y, x * y)])
    total, count = sums.sum(axis=1, keepdims=True), sums.shape[1]
    with np.errstate(all="ignore"):
        whole, without = float(_pearson(total)[0]), np.arctanh(_pearson(total - sums))
    if not np.isfinite(whole):
        return Metric(None, None, None, len(x))
    if count < MIN_TASKS or abs(whole) > 1 - 1e-9 or not np.isfinite(without).all():
        return Metric(whole, None, None, len(x))
    # Tasks that all went alike would give no spread, so it is never less than that of independent episodes.
    reach = stdtrit(count - 1, 0.975) * np.sqrt(max((count - 1) * without.var(), 1 / (len(x) - 3)))
    low, high = np.tanh(np.arctanh(whole) + np.array([-reach, reach])).tolist()
    return Metric(whole, low, high, len(x))


def _ranks(values: list[float | None]) -> Floats:
    """Doubled, so that ties get whole numbers and sums stay exact."""
    _, places, counts = np.unique(np.array(values, dtype=float), return_inverse=True, return_counts=True)
    return np.asarray((2 * np.cumsum(counts) - counts - len(values))[places], dtype=float)


def _pearson(sums: Floats) -> Floats:
    n, x, y, xx, yy, xy = sums
    return np.asarray((n * xy - x * y) / np.sqrt((n * xx - x * x) * (n * yy - y * y)))
