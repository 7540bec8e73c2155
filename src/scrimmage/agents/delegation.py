"""An agent or a team, called as a tool."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from scrimmage.agents.result import Result
from scrimmage.agents.turn import Answer
from scrimmage.core.addresses import address_of, is_within
from scrimmage.core.conversation import Seat
from scrimmage.core.events import Message
from scrimmage.core.tools import Tool, as_text, legal_name

if TYPE_CHECKING:
    from scrimmage.agents.member import Member


async def _plain_task(task: str) -> str:
    """Pass the task on as it is.

    Args:
        task: What to do, with every name, id and value needed. The agent sees nothing else.
    """
    return task


class Delegation(Tool):
    routing = True

    def __init__(
        self,
        member: "Member",
        name: str | None,
        description: str | None,
        arguments: Callable[..., str] | None,
        output: Callable[[Result], Any] | None,
    ) -> None:
        super().__init__(
            arguments or _plain_task,
            name=name or legal_name(member.name),
            description=description or member.description or f"Give a task to {member.name}.",
        )
        self.member = member
        self._output = output

    def same_as(self, other: Tool) -> bool:
        return isinstance(other, Delegation) and other.member is self.member and super().same_as(other)

    async def invoke(self, arguments: dict[str, Any], seat: Seat) -> Any:
        task = as_text(await super().invoke(arguments, seat))
        start = len(seat.log.events)
        # The task's place in the log tells this thread from any other, however many run at once.
        thread = f"{address_of(self.member.name, seat.address)}#{start}"
        seat.log.append(Message(sender=seat.address, audience=(thread,), text=task, is_task=True))
        answer = await self.member.turn(
            Seat(conversation=seat.conversation, address=thread, reply_to=(), model=seat.model)
        )
        assert isinstance(answer, Answer), "a fresh thread offers no routes"
        if self._output is None:
            return answer.output
        events = [event for event in seat.log.events[start:] if is_within(event.sender, thread)]
        return self._output(Result(answer.output, "ok", events))
