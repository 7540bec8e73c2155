import pytest

from scrimmage.analysis.stats.gate import score_change


def change(before, after, alpha=0.05):
    return score_change(*({str(n): score for n, score in enumerate(run)} for run in (before, after)), alpha)


def test_a_change_is_measured_on_the_tasks_that_both_runs_scored():
    found = change([1] * 40 + [None], [0, 1] * 15 + [None] * 10 + [0])
    assert (found.before, found.after, found.tasks, found.is_regression) == (1, 0.5, 30, True)
    assert found.low < -0.5 < found.high < 0
    assert change([1, None], [None, 1]) is None


@pytest.mark.parametrize(
    ("before", "after", "testable", "fails"),
    [
        ([1] * 30, [0] * 2 + [1] * 28, True, False),
        ([0] * 30, [1] * 30, False, False),
        ([1] * 5, [0] * 5, False, True),
        ([1] * 5, [0] + [1] * 4, False, True),
        ([1] * 5, [1] * 5, False, False),
        ([1] * 6, [0] * 3 + [1] * 3, True, True),
    ],
)
def test_what_counts_as_a_regression(before, after, testable, fails):
    found = change(before, after)
    assert (found.testable, found.is_regression) == (testable, fails)
