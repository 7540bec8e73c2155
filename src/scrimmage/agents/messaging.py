"""Logging an agent's messages, and the system's messages to it."""

from scrimmage.core.addresses import SYSTEM, Audience
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Message
from scrimmage.core.messages import ToolCall, encodable
from scrimmage.core.model import Reply


def say(turn: TurnContext, reply: Reply, to: Audience = (), calls: tuple[ToolCall, ...] = ()) -> Message:
    return turn.log.append(
        Message(
            sender=turn.address,
            audience=(turn.address, *to),
            text=reply.text,
            calls=calls,
            private=reply.private,
            origin=reply.origin,
        )
    )


def tell(turn: TurnContext, text: str, also: Audience = ()) -> None:
    turn.log.append(Message(sender=SYSTEM, audience=(turn.address, *also), text=encodable(text)))
