"""What an agent recalls of a conversation."""

from scrimmage.agents.frame import WHOLE, Frame, framed
from scrimmage.core.conversation import Seat
from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Model


class Memory:
    """Recalls all that the agent heard. A memory holds no state: it derives everything from the log."""

    async def recall(self, model: Model, seat: Seat) -> list[ChatMessage]:
        return framed(seat, await self.frame(model, seat))

    async def frame(self, model: Model, seat: Seat, reserved: int = 0) -> Frame:
        """What to show of the conversation, leaving room for `reserved` more characters."""
        return WHOLE

    def without_reasoning(self) -> "Memory":
        """The part that only remembers, for requests that are no step of the agent's turn."""
        return self
