"""Putting an agent's words, and ours to it, in the log."""

from scrimmage.core.addresses import SYSTEM, Audience
from scrimmage.core.conversation import Seat
from scrimmage.core.events import Message
from scrimmage.core.messages import ToolCall, encodable
from scrimmage.core.model import Reply


def say(seat: Seat, reply: Reply, to: Audience = (), calls: tuple[ToolCall, ...] = ()) -> Message:
    return seat.log.append(
        Message(
            sender=seat.address,
            audience=(seat.address, *to),
            text=reply.text,
            calls=calls,
            private=reply.private,
            origin=reply.origin,
        )
    )


def tell(seat: Seat, text: str, also: Audience = ()) -> None:
    seat.log.append(Message(sender=SYSTEM, audience=(seat.address, *also), text=encodable(text)))
