import pytest

from scrimmage.analysis.stats.pairs import Pair
from scrimmage.report.pairs import sentence


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        (
            Pair("a", "b", 0, -0.2, -0.3, -0.05, "worse", 50, 0, None),
            "b is better than a by 20.0 points (+5.0 to +30.0, on 50 tasks).",
        ),
        (
            Pair("a", "b", 2, -0.1, -0.4, 0.2, "undecided", 9, 0, 70),
            "With 2 distractors, b leads a by 10.0 points (-20.0 to +40.0, on 9 tasks): "
            "undecided, and about 70 more tasks would settle it.",
        ),
        (
            Pair("a", "b", 0, 0, -0.04, 0.04, "equivalent", 400, 0, None),
            "a is level with b (-4.0 to +4.0, on 400 tasks): equivalent.",
        ),
        (Pair("a", "b", 0, None, -1, 1, "undecided", 0, 4, None), "a and b have no scored task in common."),
    ],
)
def test_a_pair_reads_as_a_sentence_with_the_leader_first(pair, words):
    assert sentence(pair) == words
