"""Items, the labels that raters gave them, and how to get a judge's."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from scrimmage.analysis.calibration.agreement import Level
from scrimmage.harness.scoring.judge import Judge

PEOPLE = "people"
Label = str | float
Guess = Sequence[Label]
"""The labels from which a blind baseline picks one at random."""


@dataclass
class Item:
    labels: dict[str, dict[str, Label]] = field(default_factory=dict)
    """By rater, and then by what was rated."""
    ask: Callable[[Judge], Awaitable[dict[str, Label] | None]] | None = None
    group: int | None = None
    """Items of one group, such as a dialogue's lines, are not independent."""
    guesses: dict[str, dict[str, Guess]] = field(default_factory=dict)
    """By blind baseline, and then by what was rated."""


@dataclass(frozen=True)
class Labels:
    items: list[Item]
    raters: list[str]
    aspects: dict[str, Level]
    """What was rated."""
