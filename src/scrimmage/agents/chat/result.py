"""How a run ended."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrimmage.core import log
from scrimmage.core.errors import Status
from scrimmage.core.events import Event
from scrimmage.core.usage import Usage
from scrimmage.util.errors import ScrimmageError

if TYPE_CHECKING:
    from scrimmage.agents.approvals.approval import Approval
    from scrimmage.agents.chat.chat import Chat


@dataclass(frozen=True)
class Result:
    output: Any
    """The answer: text, an instance of the agent's `output_type`, or what code gave. None unless the status is ok."""
    status: Status
    events: list[Event] = field(repr=False)
    """What this run or `send` added to the log."""
    reason: str = ""
    """A short name for the cause of a failure, such as `handoff_loop`, or `max_steps` for a forced answer."""
    variables: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """Copies of the code agents' variables: JSON values, tables, images and figures."""
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    """What the conversation's work folder held, by relative path."""
    approvals: "tuple[Approval, ...]" = ()
    """When it is paused, the calls that wait for a decision."""
    chat: "Chat | None" = field(default=None, repr=False, compare=False)
    """When it is paused, the chat to resume or save."""

    @cached_property
    def usage(self) -> Usage:
        return log.team_usage(self.events)

    @cached_property
    def usage_by_agent(self) -> dict[str, Usage]:
        return log.usage_by_agent(self.events)


class RunError(ScrimmageError):
    """A run that did not end in an answer. `result` keeps everything up to that point."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.result)
