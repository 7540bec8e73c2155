from collections.abc import Sequence
from typing import Any

import numpy as np
import pytest

from scrimmage.analysis.stats.stopping import StopRule
from scrimmage.analysis.stats.verdict import verdict


def test_a_beaten_team_is_dropped_at_its_own_level_only() -> None:
    rule = StopRule(["a", "b"], [0, 2], 100)
    for _ in range(3):
        rule.observe(2, {"a": [0, 0], "b": [1, 1]})
    assert not rule.dropped
    for _ in range(10):
        rule.observe(2, {"a": [0, 0], "b": [1, 1]})
    assert rule.dropped == {("a", 2): "b"}
    assert (rule.remaining(2), rule.finished(2)) == (["b"], True)
    assert (rule.remaining(0), rule.finished(0)) == (["a", "b"], False)


def test_missing_scores_count_against_nobody() -> None:
    rule = StopRule(["a", "b", "c", "d"], [0], 100)
    for _ in range(50):
        rule.observe(0, {"a": [1], "b": [None, float("nan")], "c": []})
    assert not rule.dropped


def test_a_lone_team_runs_every_task() -> None:
    rule = StopRule(["a"], [0], 2)
    rule.observe(0, {"a": [0]})
    assert not rule.finished(0)
    rule.observe(0, {"a": [0]})
    assert rule.finished(0)


@pytest.mark.parametrize("seed", range(10))
def test_the_verdict_shows_every_dropped_team_as_worse(seed: int) -> None:
    rng = np.random.default_rng(seed)
    chances = {"weak": 0.2, "fair": 0.5, "good": 0.7, "also good": 0.7}
    rule = StopRule(list(chances), [0, 3], 80)
    rows: list[dict[str, Any]] = []
    for level in (0, 3):
        for task in range(80):
            scores = {
                team: [None if rng.random() < 0.3 else float(rng.random() < chances[team]) for _ in range(3)]
                for team in rule.remaining(level)
            }
            rule.observe(level, scores)
            rows += [
                {"team": team, "distractors": level, "task": task, "trial": trial, "score": score}
                for team in scores
                for trial, score in enumerate(scores[team])
            ]
    verdicts = {(pair.a, pair.b, pair.distractors): pair.verdict for pair in verdict(rows, planned_tasks=80).pairs}
    assert ("weak", 0) in rule.dropped
    for (loser, level), winner in rule.dropped.items():
        assert verdicts.get((loser, winner, level)) == "worse" or verdicts[winner, loser, level] == "better"


def rows_of(scores: Sequence[tuple[float, float]]) -> list[dict[str, Any]]:
    return [
        {"team": team, "task": task, "trial": 0, "score": score}
        for task, both in enumerate(scores)
        for team, score in zip("ab", both, strict=True)
    ]


def test_the_verdict_settles_on_the_very_task_that_the_rule_does() -> None:
    rule = StopRule(["a", "b"], [0], 100)
    for tasks in range(1, 40):
        rule.observe(0, {"a": [0.5], "b": [0.75]})
        (pair,) = verdict(rows_of([(0.5, 0.75)] * tasks), planned_tasks=100).pairs
        assert (pair.verdict == "worse") == bool(rule.dropped)
    assert rule.dropped


@pytest.mark.parametrize("planned", [16, 100])
def test_tasks_that_finish_after_a_drop_do_not_reopen_it(planned: int) -> None:
    (pair,) = verdict(rows_of([(0, 1)] * 10 + [(1, 0)] * 6), planned_tasks=planned).pairs
    assert (pair.verdict, pair.difference) == ("worse", -1)
    assert pair.tasks <= 10


def test_the_option_to_stop_costs_little_precision_on_a_run_that_ends() -> None:
    rows = rows_of([(1, 0), (0, 1), (1, 1)] * 30)
    full, ended, cut_short = (verdict(rows, planned_tasks=planned).pairs[0].high for planned in (None, 90, 200))
    assert full < ended < 1.2 * full < cut_short


def test_an_early_lead_that_dropped_nobody_does_not_widen_the_regret() -> None:
    passes = {"streak": range(10), "steady": range(10, 22)} | dict.fromkeys("cdef", range(0, 20, 2))
    rows = [
        {"team": team, "task": task, "trial": 0, "score": task in passed or task >= 50}
        for task in range(100)
        for team, passed in passes.items()
    ]
    choice = verdict(rows, planned_tasks=100).choice
    assert choice is not None
    assert (choice.team, choice.regret < 0.15) == ("steady", True)
