"""A task, and what counts as doing it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from scrimmage.core.messages import Image
from scrimmage.harness.answers.assertions import Assertion
from scrimmage.harness.recording import Step, read_steps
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
    """What the team must say to the user: words in any case and numbers by value, or an assertion like `regex:`."""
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
    _: KW_ONLY
    forbidden_calls: Sequence[ExpectedCall | tuple[str, Mapping[str, Any]] | str] = ()
    """Tool calls that fail the task if they are tried, whether or not they succeed."""
    images: Sequence[Image | bytes | str | Path] = field(default=(), repr=False)
    """Pictures that go with the user's first message: their files, URLs or bytes."""
    split: str = ""
    """The part of the suite that it belongs to, such as `train` or `test`."""
    recorded: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    """The real conversation that it was made from: steps that each have `user`, `assistant`, or `tool` with `arguments`
    and `result`. `--tools recorded` answers calls from it, and a task with no other check is judged against it."""

    def __post_init__(self) -> None:
        if not isinstance(self.id, int | str):
            raise InputError(f"A task's id must be text or a whole number, not {self.id!r}.")
        if bool(self.messages) == bool(self.instruction):
            raise InputError(f"Task {self.id!r} needs either an input or an instruction, and not both.")
        try:
            for phrase in self.phrases:
                Assertion.of(phrase)
        except ValueError as error:
            raise InputError(f"Task {self.id!r}: in expected, {error}") from None
        try:
            _ = self.steps
        except ValueError as error:
            raise InputError(f"Task {self.id!r}: in recorded, {error}") from None
        images: Any = self.images if isinstance(self.images, list | tuple) else [self.images]
        object.__setattr__(self, "images", tuple(map(Image.of, images)))

    @property
    def messages(self) -> tuple[str, ...]:
        return _texts(self.input)

    @property
    def phrases(self) -> tuple[str, ...]:
        return _texts(self.expected)

    @property
    def calls(self) -> tuple[ExpectedCall, ...]:
        return _calls(self.expected_calls)

    @property
    def forbidden(self) -> tuple[ExpectedCall, ...]:
        return _calls(self.forbidden_calls)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return read_steps(self.recorded)

    @property
    def has_rules(self) -> bool:
        """Whether it has a check that needs nothing but the log."""
        return bool(self.phrases or self.calls or self.forbidden)


def _calls(given: Sequence[ExpectedCall | tuple[str, Mapping[str, Any]] | str]) -> tuple[ExpectedCall, ...]:
    calls = [given] if isinstance(given, str) and given else given
    return tuple(ExpectedCall(call) if isinstance(call, str) else ExpectedCall(*call) for call in calls)


def _texts(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(str(item) for item in items if item is not None and item != "")
