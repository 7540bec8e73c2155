import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import betaincinv

from scrimmage.analysis.stats.intervals import Moments, mean_interval, score_interval
from scrimmage.util.errors import InputError


@pytest.mark.parametrize(
    ("passed", "failed", "low", "high"), [(8, 2, 0.4902, 0.9433), (10, 0, 0.7225, 1), (0, 10, 0, 0.2775)]
)
def test_one_binary_trial_a_task_gives_wilsons_interval(passed: int, failed: int, low: float, high: float) -> None:
    interval = score_interval([[1]] * passed + [[0]] * failed)
    assert interval == pytest.approx((passed / 10, low, high), abs=1e-4)


def test_repeating_a_trial_adds_no_evidence_and_no_weight() -> None:
    assert score_interval([[1] * 8, [0], [], [1, 1]]) == score_interval([[1], [0], [1]])


@settings(deadline=None)
@given(st.lists(st.lists(st.floats(0, 1), min_size=1, max_size=3), min_size=1, max_size=20))
def test_a_score_interval_holds_its_mean_and_is_never_a_point(scores: list[list[float]]) -> None:
    mean, low, high = score_interval(scores)
    assert low is not None and high is not None
    assert 0 <= low <= mean <= high <= 1
    assert high - low > 0.1


def test_a_score_interval_covers_the_truth_when_trials_are_clustered() -> None:
    rng = np.random.default_rng(0)
    samples = rng.random((500, 30, 8)) < rng.beta(0.8, 0.2, (500, 30, 1))
    intervals = np.array([score_interval(sample.tolist()) for sample in samples])
    assert np.mean((intervals[:, 1] <= 0.8) & (intervals[:, 2] >= 0.8)) >= 0.94


def test_symmetric_costs_give_students_interval() -> None:
    assert mean_interval([[9, 11], [20], [30], [40], [50]]) == pytest.approx((30, 10.368, 49.632), abs=1e-3)


def test_a_long_tail_stretches_the_top_and_the_bottom_stops_at_zero() -> None:
    mean, low, high = mean_interval([[1]] * 9 + [[101]])
    students_high = 11 + 2.262 * 10
    assert (mean, low) == (11, 0)
    assert high is not None and high > students_high + 10


def test_costs_without_a_spread() -> None:
    assert mean_interval([[3, 5]]) == (4, None, None)
    assert mean_interval([[0], [0]]) == (0, 0, 0)


def test_no_values_is_an_input_error() -> None:
    with pytest.raises(InputError, match="at least one task"):
        score_interval([[]])


@pytest.mark.parametrize(("wins", "losses"), [(20, 0), (15, 5), (50, 50), (3, 97)])
def test_outright_wins_and_losses_give_about_the_exact_binomial_bound(wins: int, losses: int) -> None:
    low, _ = Moments.of(np.array([1.0] * wins + [-1.0] * losses)).interval(wins + losses, alpha=0.05)
    assert low == pytest.approx(2 * betaincinv(wins, losses + 1, 0.02) - 1, abs=0.01)
