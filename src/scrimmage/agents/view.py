"""What one agent sees: a pure function of the log."""

from collections.abc import Sequence

from scrimmage.core.addresses import USER, heard_by, known_as
from scrimmage.core.events import Event, Message, ToolResult
from scrimmage.core.messages import ChatMessage

SPEAK_AGAIN = "[system]: It is your turn again. Add to your last reply, or correct it."


def view(events: Sequence[Event], address: str, tools_since: int = 0) -> list[ChatMessage]:
    """The history for an agent's next request, in a shape that every provider accepts.

    Others' words arrive in the user role, under their names. Neighbours of one role are merged, each call is
    followed by its result, and the last message is never the agent's own.
    """
    history: list[ChatMessage] = []
    incoming: list[Message] = []
    heard, results = _heard(events, address, tools_since)
    for event in heard:
        if not event.calls and event.sender != address:
            incoming.append(event)
            continue
        calls = tuple([call for call in event.calls if call.id in results])
        text = event.text
        if incoming:
            history.append(_merge(incoming, address))
            incoming = []
        elif history and history[-1].role == "assistant":
            text = f"{history.pop().text}\n\n{text}".strip()
        private = event.private if event.sender == address else None
        history.append(ChatMessage("assistant", text, calls, private=private, origin=event.origin))
        for call in calls:
            result = results[call.id]
            history.append(ChatMessage("tool", result.text, call_id=call.id, failed=result.failed))
    if incoming:
        history.append(_merge(incoming, address))
    elif history and history[-1].role == "assistant":
        history.append(ChatMessage("user", SPEAK_AGAIN))
    return history


def _heard(events: Sequence[Event], address: str, tools_since: int) -> tuple[list[Message], dict[str, ToolResult]]:
    """The messages and results that reached the address. A message with calls takes the place of its last result."""
    unheard = heard_by(address).isdisjoint
    messages: dict[int, Message] = {}
    results: dict[str, ToolResult] = {}
    asked: dict[str, tuple[int, Message]] = {}
    for index, event in enumerate(events):
        if type(event) is Message:
            if unheard(event.audience) or event.forwarded_from == address:
                continue
            if not event.calls:
                messages[index] = event
            elif index >= tools_since:
                for call in event.calls:
                    asked[call.id] = index, event
        elif type(event) is ToolResult and event.call_id in asked and not unheard(event.audience):
            results[event.call_id] = event
            position, message = asked[event.call_id]
            messages.pop(position, None)
            messages[position] = message
    return list(messages.values()), results


def _merge(incoming: list[Message], address: str) -> ChatMessage:
    first = incoming[0]
    if len(incoming) == 1 and (first.sender == USER or first.is_task):
        return ChatMessage("user", first.text, images=first.images)
    lines = [f"[{'user' if m.is_task else known_as(m.sender, address)}]: {m.text}" for m in incoming]
    return ChatMessage("user", "\n\n".join(lines), images=tuple(image for m in incoming for image in m.images))
