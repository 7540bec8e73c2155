from collections.abc import Sequence
from typing import Any

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrimmage.analysis.stats.verdict import verdict
from scrimmage.util.errors import InputError

ROW = {"team": "a", "task": 1, "trial": 0, "score": 1}


def table(level: int = 0, **teams: Sequence[object]) -> list[dict[str, Any]]:
    return [
        {"team": team, "task": task, "trial": 0, "score": score, "distractors": level}
        for team, scores in teams.items()
        for task, score in enumerate(scores)
    ]


def test_pairs_follow_first_appearance_and_read_either_way() -> None:
    pairs = verdict(iter(table(z=[True] * 20, a=[False] * 20, m=[np.True_] * 20))).pairs
    assert [(pair.a, pair.b, pair["verdict"], pair.difference) for pair in pairs] == [
        ("z", "a", "better", 1),
        ("z", "m", "undecided", 0),
        ("a", "m", "worse", -1),
    ]
    assert pairs[0].more_tasks is None
    with pytest.raises(KeyError):
        pairs[0]["lo"]


@pytest.mark.parametrize(("tasks", "expected"), [(1, "undecided"), (10, "undecided"), (500, "equivalent")])
def test_perfect_teams_are_equivalent_only_on_many_tasks(tasks: int, expected: str) -> None:
    (pair,) = verdict(table(a=[1] * tasks, b=[1] * tasks)).pairs
    assert pair.verdict == expected
    assert pair.low < 0 < pair.high


def test_noisy_equal_teams_become_equivalent() -> None:
    a, b = np.random.default_rng(0).binomial(4, 0.6, (2, 800)) / 4
    assert verdict(table(a=a, b=b)).pairs[0].verdict == "equivalent"


def test_the_margin_decides_equivalence() -> None:
    rows = table(a=[1] * 30, b=[1] * 30)
    assert [verdict(rows, margin=margin).pairs[0].verdict for margin in (0.05, 0.2)] == ["undecided", "equivalent"]


def test_trials_of_one_task_are_one_cluster() -> None:
    once = table(a=[1, 1, 1], b=[0, 0, 1])
    assert verdict({**row, "trial": trial} for row in once for trial in range(50)).pairs == verdict(once).pairs


def test_missing_scores_are_left_out_rather_than_zero() -> None:
    rows = [*table(a=[1, None, 1, 1, None], b=[1, 1, float("nan")]), {**ROW, "task": 0, "trial": 1, "score": ""}]
    (pair,) = verdict(rows).pairs
    assert (pair.difference, pair.tasks, pair.unpaired) == (0, 1, 3)


def test_a_pair_with_no_common_task() -> None:
    (pair,) = verdict(table(a=[1, None], b=[None, 0])).pairs
    assert (pair.verdict, pair.difference, pair.low, pair.high, pair.more_tasks) == ("undecided", None, -1, 1, None)


def test_cells_may_be_text() -> None:
    rows = table(2, a=[1, 0.5], b=[0, 0.25])
    assert verdict({key: str(value) for key, value in row.items()} for row in rows) == verdict(rows)


def test_levels_are_apart_and_share_the_correction() -> None:
    plain = table(a=[1, 1, 0] * 10, b=[0, 1, 0] * 10)
    result = verdict(table(6, b=[1] * 30, a=[0] * 30) + plain)
    assert [(pair.distractors, pair.a) for pair in result.pairs] == [(0, "b"), (6, "b")]
    assert result.pairs[0].high == pytest.approx(-verdict(plain, alpha=0.025).pairs[0].low)
    assert result.summary.startswith("At the highest level of distractors (6), ship b:")


@pytest.mark.parametrize(("a", "b"), [([1, 1, 0, 1, 0], [0, 1, 1, 0, 0]), ([1] * 5, [1] * 5)])
def test_more_tasks_like_these_do_settle_it(a: list[int], b: list[int]) -> None:
    more = verdict(table(a=a, b=b)).pairs[0].more_tasks
    assert more is not None
    too_few, enough = more // 5 - 1, more // 5 + 2
    assert verdict(table(a=a * too_few, b=b * too_few)).pairs[0].verdict == "undecided"
    assert verdict(table(a=a * enough, b=b * enough)).pairs[0].verdict != "undecided"


@settings(deadline=None)
@given(
    st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=8),
    st.integers(1, 30),
    st.sampled_from([None, 8, 1000]),
)
def test_the_verdict_agrees_with_its_interval(
    scores: list[tuple[float, float]], repeats: int, planned: int | None
) -> None:
    a, b = zip(*scores * repeats, strict=True)
    (pair,) = verdict(table(a=a, b=b), planned_tasks=planned).pairs
    assert pair.difference is not None
    assert -1 <= pair.low <= pair.difference <= pair.high <= 1
    assert pair.low < pair.high
    assert (pair.verdict == "better") == (pair.low > 0)
    assert (pair.verdict == "worse") == (pair.high < 0)
    assert (pair.verdict == "equivalent") == (-0.05 <= pair.low <= 0 <= pair.high <= 0.05)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"team": "b", "task": 1, "trial": 0}, "Row 2 has no 'score'"),
        ({**ROW, "task": None}, "Row 2 has no 'task'"),
        ({**ROW, "team": "b", "score": 85}, "Row 2 has score 85. Give a number from 0 to 1"),
        ({**ROW, "team": "b", "score": "pass"}, "Row 2 has score 'pass'"),
        ({**ROW, "distractors": 1.5}, "Row 2 has distractors 1.5"),
        ({**ROW, "distractors": 0}, "Row 2 repeats row 1"),
        (("a", 1, 0, 1), "Row 2 is a tuple"),
    ],
)
def test_a_bad_row_is_named(row: Any, message: str) -> None:
    with pytest.raises(InputError, match=message):
        verdict([ROW, row])


@pytest.mark.parametrize("option", [{"margin": 5}, {"margin": -0.1}, {"alpha": 0}, {"planned_tasks": 0}])
def test_a_bad_option_is_named(option: dict[str, Any]) -> None:
    with pytest.raises(InputError, match=next(iter(option))):
        verdict([ROW], **option)
