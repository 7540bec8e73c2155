import numpy as np
import pytest
from scipy.stats import spearmanr

from scrimmage.analysis.calibration import agreement
from scrimmage.analysis.calibration.agreement import alpha, estimate

_ = np.nan
# Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units.
OBSERVERS = np.array(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, _, _, _],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, _, 3],
        [_, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, _],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, _],
    ]
).T


def pairs(table):
    return np.array([(a, b) for a, row in enumerate(table) for b, count in enumerate(row) for _ in range(count)], float)


@pytest.mark.parametrize(("level", "published"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)])
def test_alpha_matches_krippendorffs_example(level, published):
    assert estimate(alpha(level), OBSERVERS).mean == pytest.approx(published, abs=0.0005)


def test_kappa_matches_the_grant_readers_of_wikipedias_example():
    assert estimate(agreement.kappa, pairs([[20, 5], [10, 15]])).mean == pytest.approx(0.4)


def test_kappas_match_altmans_two_radiologists():
    """Practical Statistics for Medical Research (1991): 85 xeromammograms."""
    ratings = pairs([[21, 12, 0, 0], [4, 17, 1, 0], [3, 9, 15, 2], [0, 0, 0, 1]])
    plain, linear = estimate(agreement.kappa, ratings), estimate(agreement.linear_kappa, ratings)
    assert (plain.mean, linear.mean) == pytest.approx((0.47, 0.57), abs=0.005)
    assert (plain.low, plain.high) == pytest.approx((0.33, 0.61), abs=0.02)


def test_spearman_matches_wikipedias_example_and_scipy_with_ties():
    iq, hours = [106, 100, 86, 101, 99, 103, 97, 113, 112, 110], [7, 27, 2, 50, 28, 29, 20, 12, 6, 17]
    assert estimate(agreement.spearman, np.array([iq, hours], float).T).mean == pytest.approx(-29 / 165)
    tied = np.random.default_rng(0).integers(1, 6, (50, 2)).astype(float)
    assert estimate(agreement.spearman, tied).mean == pytest.approx(spearmanr(tied)[0])


def test_quadratic_kappa_is_its_definition_even_when_a_point_of_the_scale_is_unused():
    a, b = ratings = np.random.default_rng(1).choice([1.0, 2, 5], (2, 40))
    defined = 1 - np.mean((a - b) ** 2) / np.mean((a[:, None] - b) ** 2)
    assert estimate(agreement.quadratic_kappa, ratings.T).mean == pytest.approx(defined)


def test_items_of_one_group_count_as_one():
    ratings = pairs([[8, 2], [2, 8]]).repeat(10, axis=0)
    apart, grouped = estimate(agreement.kappa, ratings), estimate(agreement.kappa, ratings, np.arange(200) // 10)
    assert grouped.high - grouped.low > 2.5 * (apart.high - apart.low)


def test_what_is_undefined_stays_missing():
    for statistic in (agreement.kappa, agreement.quadratic_kappa, agreement.spearman, alpha("ordinal")):
        assert estimate(statistic, np.ones((9, 2))).mean is None
    perfect = estimate(agreement.kappa, pairs([[4, 0], [0, 4]]))
    assert (perfect.mean, perfect.low) == (1, None)
