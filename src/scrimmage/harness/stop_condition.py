"""The rules by which an environment ends an episode."""

from collections.abc import Sequence

from scrimmage.core.errors import Finished, LimitReached
from scrimmage.core.events import Event, ToolResult

HAND_TO_HUMAN = "transfer_to_human_agents"


class StopCondition:
    """Ends an episode when it is handed to a human, or when it runs out of steps.

    A step is a call to the environment or a reply to the user. Routing is not one, so that every architecture
    has the same room to do the work.
    """

    events: Sequence[Event] = ()
    """The episode's log so far."""

    def __init__(self, max_steps: int | None = None) -> None:
        self._max_steps = max_steps
        self._steps = 0

    def after_call(self, result: ToolResult) -> None:
        if result.routing:
            return
        if result.tool == HAND_TO_HUMAN and not result.failed:
            raise Finished("handed_to_human", "The conversation was handed to a human.")
        self.count_step()

    def after_reply(self) -> None:
        """The team has answered, and the user has yet to read it."""

    def after_user_message(self, *, opening: bool, leaving: bool) -> None:
        if not (opening or leaving):
            self.count_step()

    def count_step(self) -> None:
        self._steps += 1
        if self._max_steps is not None and self._steps >= self._max_steps:
            raise LimitReached("step_limit", f"The conversation did not end within {self._max_steps} steps.")
