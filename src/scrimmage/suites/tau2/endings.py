"""How an episode ends: the user's stop words, and the limits on steps and errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scrimmage.core.errors import LimitReached
from scrimmage.core.events import Event, Message, ToolResult
from scrimmage.harness.stop_condition import StopCondition
from scrimmage.harness.users import STOP, UserRules

MAX_STEPS = 200
MAX_ERRORS = 10
USER_RULES = UserRules(
    stop_words=(STOP, "###TRANSFER###", "###OUT-OF-SCOPE###"), may_stop_at_once=True, max_turns=MAX_STEPS
)

LimitEnding = Literal["max_steps", "too_many_errors"]


@dataclass
class StepCount:
    """A step is a message of either side, or the running of one message's calls. Errors are both sides' too."""

    steps: int = 0
    errors: int = 0

    @property
    def ending(self) -> LimitEnding | None:
        """It overrides a stop on the same step."""
        if self.errors >= MAX_ERRORS:
            return "too_many_errors"
        return "max_steps" if self.steps >= MAX_STEPS else None


class Tau2StopCondition(StopCondition):
    """A transfer to a human ends nothing. Routing, and what agents tell each other, takes no steps."""

    def __init__(self) -> None:
        super().__init__()
        self._count = StepCount()
        self._asking: Message | None = None

    def after_call(self, result: ToolResult) -> None:
        if result.routing:
            return
        message = _message_of(result, self.events)
        if message is not self._asking:
            self._asking = message
            self._count.steps += 2
        self._count.errors += result.failed
        if result.call_id == message.calls[-1].id:  # All the calls of a message run.
            self._check()

    def after_reply(self) -> None:
        self._count.steps += 1
        self._check()

    def after_user_message(self, *, opening: bool, leaving: bool) -> None:
        self._count.steps += 1
        self._check()

    def _check(self) -> None:
        if self._count.ending == "too_many_errors":
            raise LimitReached("too_many_errors", f"{MAX_ERRORS} tool calls failed, counting the user's.")
        if self._count.ending:
            raise LimitReached("step_limit", f"The conversation did not end within {MAX_STEPS} steps.")


def _message_of(result: ToolResult, events: Sequence[Event]) -> Message:
    messages = (event for event in reversed(events) if isinstance(event, Message))
    return next(message for message in messages if any(call.id == result.call_id for call in message.calls))
