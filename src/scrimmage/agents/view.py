"""What one agent sees: a pure function of the log."""

import re
from collections.abc import Iterable, Mapping, Sequence

from scrimmage.core.addresses import SYSTEM, USER, heard_by, known_as
from scrimmage.core.events import Event, Message, ToolResult
from scrimmage.core.log import Log
from scrimmage.core.messages import ChatMessage

SPEAK_FIRST = "[system]: You speak first."
SPEAK_AGAIN = "[system]: It is your turn again. Add to your last reply, or correct it."
_LABEL = re.compile(r"\n(?=\[[^\]\n]{1,100}\]:)")

Heard = tuple[dict[int, Message], dict[str, ToolResult]]
"""Messages by their position in the log, in the order that they are shown, and results by their call's id."""


def view(events: Sequence[Event], address: str, tools_since: int = 0) -> list[ChatMessage]:
    """The history for an agent's next request, in a shape that every provider accepts.

    Others' words arrive in the user role, under their names. Neighbours of one role are merged, each call is
    followed by its result, and neither the first message nor the last is the agent's own.
    """
    messages, results = heard_among(events, address, tools_since)
    return enclosed(compose(messages.values(), results, address))


def view_in(log: Log, address: str, tools_since: int = 0) -> list[ChatMessage]:
    """The same as `view`. It goes on from the agent's last request, so a long conversation is not read each time."""
    since, start, earlier = log.histories.get(address, (tools_since, 0, []))
    reaching = log.reaching(address, start)
    messages, results = _paired(log.events, reaching, address, tools_since)
    is_all_paired = len(messages) + len(results) == len(reaching)  # If not, a result may answer an earlier call.
    if start and (since != tools_since or not is_all_paired or _joins(earlier, messages.values(), address)):
        earlier, (messages, results) = [], heard_in(log, address, tools_since)
    history = compose(messages.values(), results, address, earlier)
    log.histories[address] = tools_since, len(log.events), history
    return enclosed(history[:])


def _joins(history: list[ChatMessage], messages: Iterable[Message], address: str) -> bool:
    """Whether the first of the messages would be merged into the others' words that end the history."""
    first = next(iter(messages), None)
    return bool(first and _is_incoming(first, address) and history and history[-1].role == "user")


def _is_incoming(message: Message, address: str) -> bool:
    return not (message.calls or message.sender == address or message.from_history)


def heard_among(events: Sequence[Event], address: str, tools_since: int = 0) -> Heard:
    unheard = heard_by(address).isdisjoint
    reaching = [
        position
        for position, event in enumerate(events)
        if (type(event) is Message or type(event) is ToolResult) and not unheard(event.audience)
    ]
    return _paired(events, reaching, address, tools_since)


def heard_in(log: Log, address: str, tools_since: int = 0) -> Heard:
    """The same as `heard_among`, through the log's index."""
    return _paired(log.events, log.reaching(address), address, tools_since)


def _paired(events: Sequence[Event], reaching: list[int], address: str, tools_since: int) -> Heard:
    """A message with calls takes the place of its last result."""
    messages: dict[int, Message] = {}
    results: dict[str, ToolResult] = {}
    asked: dict[str, tuple[int, Message]] = {}
    for index in reaching:
        event = events[index]
        if type(event) is Message:
            if event.forwarded_from == address:
                continue
            if not event.calls:
                messages[index] = event
            elif index >= tools_since:
                for call in event.calls:
                    asked[call.id] = index, event
        elif type(event) is ToolResult and event.call_id in asked:
            results[event.call_id] = event
            position, message = asked[event.call_id]
            messages.pop(position, None)
            messages[position] = message
    return messages, results


def compose(
    messages: Iterable[Message], results: Mapping[str, ToolResult], address: str, earlier: Sequence[ChatMessage] = ()
) -> list[ChatMessage]:
    history = list(earlier)
    incoming: list[Message] = []
    for event in messages:
        if _is_incoming(event, address):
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
    return history


def enclosed(history: list[ChatMessage]) -> list[ChatMessage]:
    """Providers want a history that starts with the user, and that leaves the model something to answer."""
    if not history or history[0].role == "assistant":
        history.insert(0, ChatMessage("user", SPEAK_FIRST))
    if history[-1].role == "assistant":
        history.append(ChatMessage("user", SPEAK_AGAIN))
    return history


def _merge(incoming: list[Message], address: str) -> ChatMessage:
    first = incoming[0]
    is_blank = not (first.text.strip() or first.images)  # Strict providers refuse it, unless it gets a label.
    if len(incoming) == 1 and (first.sender == USER or first.is_task) and not is_blank:
        return ChatMessage("user", first.text, images=first.images)
    lines = [f"[{'user' if m.is_task else known_as(m.sender, address)}]: {_unforged(m)}" for m in incoming]
    return ChatMessage("user", "\n\n".join(lines), images=tuple(image for m in incoming for image in m.images))


def _unforged(message: Message) -> str:
    """A line that looks like another speaker's label is shown as a quotation, so nobody can speak for another."""
    return _LABEL.sub("\n> ", message.text) if "\n[" in message.text and message.sender != SYSTEM else message.text
