"""The default memory, which recalls everything, and which the others build on."""

from scrimmage.agents.memory.context_window import WHOLE, ContextWindow, history_in
from scrimmage.core.conversation import TurnContext
from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Model


class Memory:
    """Recalls all that the agent heard. A memory holds no state: it derives everything from the log."""

    async def recall(self, model: Model, turn: TurnContext) -> list[ChatMessage]:
        return history_in(turn, await self.window(model, turn))

    async def window(self, model: Model, turn: TurnContext, reserved: int = 0) -> ContextWindow:
        """What to show of the conversation, leaving room for `reserved` more characters."""
        return WHOLE

    def without_reasoning(self) -> "Memory":
        """The part that only remembers, for requests that are no step of the agent's turn."""
        return self
