"""A task, and what counts as doing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scrimmage.util.errors import InputError

TaskId = int | str


class ExpectedCall(NamedTuple):
    name: str
    arguments: Mapping[str, Any] = {}
    """The call must have at least these, with these values."""


@dataclass(frozen=True)
class Task:
    """One case of a suite. It needs `input` or `instruction`, and passes when all that it expects is true."""

    id: TaskId
    """A text or whole number that is unique in the suite."""
    input: str | Sequence[str] = ()
    """The user's message, or several to be sent in turn whatever the answers are."""
    instruction: str = ""
    """In place of `input`: what a simulated user wants."""
    expected: str | Sequence[str] = ()
    """Text that the team must say to the user. Letter case is ignored."""
    expected_calls: Sequence[ExpectedCall | tuple[str, Mapping[str, Any]] | str] = ()
    """Tool calls that must succeed, in any order."""
    rubric: str = ""
    """What a judging model should check."""
    agent: str = ""
    """The agent that should handle it. Reported as routing accuracy, and not part of the score."""
    tags: Sequence[str] = ()
    """Labels to filter episodes by."""
    data: Any = field(default=None, repr=False)
    """Anything else, for the suite's own environment and scorers."""

    def __post_init__(self) -> None:
        if not isinstance(self.id, int | str):
            raise InputError(f"A task's id must be text or a whole number, not {self.id!r}.")
        if bool(self.messages) == bool(self.instruction):
            raise InputError(f"Task {self.id!r} needs either an input or an instruction, and not both.")

    @property
    def messages(self) -> tuple[str, ...]:
        return _texts(self.input)

    @property
    def phrases(self) -> tuple[str, ...]:
        return _texts(self.expected)

    @property
    def calls(self) -> tuple[ExpectedCall, ...]:
        return tuple(
            ExpectedCall(call) if isinstance(call, str) else ExpectedCall(*call) for call in self.expected_calls
        )


def _texts(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(str(item) for item in items if item is not None and item != "")
