"""From a judge's ratings on five points to scores."""

from collections.abc import Mapping
from statistics import fmean

from scrimmage.harness.scoring.score import Score


def paper_score(ratings: Mapping[str, float]) -> float:
    """As the paper reports it, from 20 to 100."""
    return 20 * fmean(ratings.values())


def rated(ratings: Mapping[str, float], reason: str) -> Score:
    """The lowest ratings give 0, so that work which is worth nothing scores nothing."""
    value = (fmean(ratings.values()) - 1) / 4
    return Score(value, "rated_below_five", reason, {"paper_score": paper_score(ratings), **ratings})
