"""What a model call answered, and what it was sent: rebuilt from the log, and checked against its logged length."""

from collections.abc import Sequence
from typing import Any

from scrimmage.agents.memory.context_window import rebuild
from scrimmage.core.addresses import JUDGE, USER
from scrimmage.core.events import Event, Message, ModelCall
from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Request
from scrimmage.core.notes import EVIDENCE
from scrimmage.core.prompt import Prompt
from scrimmage.harness.users import GREETING, tool_use


def request_of(events: Sequence[Event], call: ModelCall, prompt: Prompt) -> dict[str, Any]:
    """Its `messages` are None when the log does not hold them, as a guess would pass for the truth."""
    before = events[call.seen - 1] if call.seen else None
    if EVIDENCE.matches(before) and before.sender == JUDGE:
        messages = [ChatMessage(role, text) for role, text in before.data]
    else:
        messages = _mirrored(events[: call.seen]) if call.sender == USER else rebuild(events, call)
    return {
        "instructions": prompt.instructions,
        "tools": prompt.tools,
        "output_schema": prompt.output_schema,
        "messages": messages if Request(prompt, messages).characters == call.characters else None,
        "message_characters": call.characters - prompt.characters if call.characters else None,
    }


def answer_of(events: Sequence[Event], position: int, call: ModelCall) -> dict[str, Any]:
    """Where the log holds no reply, as one of version 0.1 does not, the caller's next message stands in for it."""
    if call.reply:
        return {"answer": call.reply, "is_answer_exact": True}
    later = (e for e in events[position + 1 :] if e.sender == call.sender and isinstance(e, Message | ModelCall))
    following = next(later, None)
    return {"answer": following if isinstance(following, Message) else None, "is_answer_exact": False}


def _mirrored(events: Sequence[Event]) -> list[ChatMessage]:
    """A simulated user is sent the last reply of each of the team's turns, with the roles swapped, and its tool use."""
    history = [ChatMessage("user", GREETING)]
    for event in events:
        if isinstance(event, Message) and event.sender == USER:
            history += [ChatMessage("assistant", event.text), ChatMessage("user", "")]
        elif isinstance(event, Message) and event.to_user:
            history[-1] = ChatMessage("user", event.text)
        else:
            history += tool_use([event])
    return history
