"""From a judge's ratings on five points to scores."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from scrimmage.harness.scoring.score import Score


def paper_score(ratings: Mapping[str, float]) -> float:
    """As the paper reports it, from 20 to 100."""
    return 20 * fmean(ratings.values())


def rated(ratings: Mapping[str, float], reason: str, essential: Sequence[str] = ()) -> Score:
    """The mean from 0 to 1, but no more than any `essential` rating: empty work is flawless on the other aspects."""
    value = (min([fmean(ratings.values()), *(ratings[aspect] for aspect in essential)]) - 1) / 4
    return Score(value, "rated_below_five", reason, {"paper_score": paper_score(ratings), **ratings})
