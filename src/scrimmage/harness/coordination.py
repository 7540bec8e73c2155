"""MultiAgentBench's measures of teamwork, for any suite."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from scrimmage.harness.scoring import Episode, Measure, Metrics


class Milestone(NamedTuple):
    text: str
    agents: Sequence[str]
    """The names of those who contributed."""
    event: int | None = None
    """The index in the log of the event that reached it."""
    undone: bool = False
    """It was lost again, so it is on the record but counts for nobody."""
    round: int | None = None
    """By default, the round of the event."""


def coordination(milestones: Callable[[Episode], Sequence[Milestone]] | None = None) -> Measure:
    """A metric for `Suite.metrics`. `milestones` is a rule that finds them in the judge's place."""

    async def measure(episode: Episode) -> Metrics:
        return {}

    return measure
