"""What an agent recalls of a conversation."""

from scrimmage.agents.view import view
from scrimmage.core.conversation import Seat
from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Model


class Memory:
    """Recalls all that the agent heard. A memory holds no state: it derives everything from the log."""

    async def recall(self, model: Model, seat: Seat) -> list[ChatMessage]:
        return view(seat.log.events, seat.address, seat.tools_since)
