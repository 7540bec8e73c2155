import random

import pytest
from scipy.stats import spearmanr

from scrimmage.analysis.stats.relation import relations
from scrimmage.harness.record import Summary


def episodes(points, copies=1):
    return [
        Summary(team="a", distractors=0, task=task, trial=trial, status="ok", score=score, metrics={"kpi": kpi})
        for task, (kpi, score) in enumerate(points)
        for trial in range(copies)
    ]


def sample(seed, slope):
    draw = random.Random(seed)
    return [(kpi := round(draw.random(), 1), float(draw.random() < 0.5 + slope * (kpi - 0.5))) for _ in range(40)]


def test_it_is_spearmans_and_copies_of_a_task_do_not_narrow_it():
    points = sample(0, 0.9)
    (once,), (often,) = relations(episodes(points)), relations(episodes(points, 10))
    assert once.correlation.mean == pytest.approx(spearmanr(*zip(*points, strict=True))[0])
    assert once.passed.mean > once.failed.mean
    assert often.correlation.high - often.correlation.low > 0.8 * (once.correlation.high - once.correlation.low)


def test_the_interval_seldom_misses_a_true_zero():
    found = [relations(episodes(sample(seed, 0)))[0].correlation for seed in range(200)]
    assert sum(not each.low < 0 < each.high for each in found) <= 16


def test_what_is_missing_or_constant_gives_no_figure():
    (found,) = relations(episodes([(0.2, 1.0), (0.4, 1.0), (None, 0.0), (0.9, None)]))
    assert (found.episodes, found.failed.mean, found.correlation.mean) == (2, None, None)
