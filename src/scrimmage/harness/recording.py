"""The real conversation that a task was made from."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec


class Step(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A message of the user's, a reply, or a tool's call with its result."""

    user: str = ""
    assistant: str = ""
    tool: str = ""
    arguments: dict[str, Any] = {}
    free_text: tuple[str, ...] = ()
    """The arguments that a rerun would word differently."""
    result: Any = ""
    failed: bool = False

    def __post_init__(self) -> None:
        if bool(self.user) + bool(self.assistant) + bool(self.tool) != 1:
            raise ValueError("each step needs one of user, assistant and tool")

    @property
    def fixed_arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self.arguments.items() if name not in self.free_text}


def read_steps(steps: Iterable[Mapping[str, Any]]) -> tuple[Step, ...]:
    """Raises ValueError."""
    try:
        return msgspec.convert(steps, tuple[Step, ...])
    except msgspec.ValidationError as error:
        example = '[{"user": "Hi"}, {"tool": "find", "arguments": {}, "result": "A1"}, {"assistant": "Hello"}]'
        raise ValueError(f"{error}. Write a list like {example}.") from None


def spoken(steps: Iterable[Step]) -> list[dict[str, str]]:
    """The conversation as the user saw it."""
    return [{"user": step.user} if step.user else {"assistant": step.assistant} for step in steps if not step.tool]
