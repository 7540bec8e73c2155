from collections.abc import Sequence
from typing import Any

import pytest

from scrimmage.analysis.stats.gate import regressions
from scrimmage.util.errors import InputError


def run(team: str, scores: Sequence[float | None], level: int = 0) -> list[dict[str, Any]]:
    return [
        {"team": team, "distractors": level, "task": task, "trial": 0, "score": score}
        for task, score in enumerate(scores)
    ]


def test_only_significant_drops_are_regressions() -> None:
    baseline = run("broken", [1] * 40, 2) + run("improved", [0] * 30) + run("unlucky", [1] * 30)
    current = run("broken", [0, 1] * 15, 2) + run("improved", [1] * 30) + run("unlucky", [0] * 2 + [1] * 28)
    (found,) = regressions(baseline, current + run("new", [0] * 30))
    assert (found.team, found.distractors, found.difference, found.tasks) == ("broken", 2, -0.5, 30)
    assert found.low < -0.5 < found.high < 0


def test_the_gate_corrects_for_the_number_of_teams() -> None:
    baseline, current = run("a", [1] * 50), run("a", [0] * 6 + [1] * 44)
    steady = [row for team in "bcdefghij" for row in run(team, [1] * 50)]
    assert len(regressions(baseline, current)) == 1
    assert regressions(baseline + steady, current + steady) == []


def test_missing_scores_are_not_a_regression() -> None:
    assert regressions(run("a", [1] * 30), run("a", [1] + [None] * 29)) == []


@pytest.mark.parametrize("current", [run("b", [1]), run("a", [1], 2), run("a", [None, 1]), []])
def test_runs_with_nothing_in_common_are_an_input_error(current: list[dict[str, Any]]) -> None:
    with pytest.raises(InputError, match="no scored task in common"):
        regressions(run("a", [1]), current)


def test_a_bad_row_names_its_run() -> None:
    with pytest.raises(InputError, match="Baseline row 1 has score 2"):
        regressions(run("a", [2]), run("a", [1]))
