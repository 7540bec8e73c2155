"""An earlier conversation, in OpenAI's chat format, as the first events of a chat."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import msgspec
import pydantic

from scrimmage.core.addresses import USER
from scrimmage.core.events import Event, Message, ToolResult
from scrimmage.core.log import Log
from scrimmage.core.messages import Image, ToolCall, encodable
from scrimmage.util.errors import InputError

History = Iterable[Mapping[str, Any] | pydantic.BaseModel]
SHAPE = 'Give a list like [{"role": "user", "content": "..."}, {"role": "assistant", "content": "..."}].'
SYSTEM_LEFT_OUT = "The history's system messages were left out. Agents have their own instructions."


class _ImageAddress(msgspec.Struct):
    url: str


class _HistoryPart(msgspec.Struct):
    type: Literal["text", "input_text", "output_text", "image_url"]
    text: str = ""
    image_url: _ImageAddress | None = None


class _CalledFunction(msgspec.Struct):
    name: str
    arguments: str


class _HistoryCall(msgspec.Struct):
    id: str
    function: _CalledFunction


class _HistoryEntry(msgspec.Struct):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_HistoryPart] | None = None
    tool_calls: list[_HistoryCall] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        content = self.content or ""
        return encodable(content if isinstance(content, str) else "\n".join(p.text for p in content if p.text))

    @property
    def images(self) -> tuple[Image, ...]:
        parts = self.content if isinstance(self.content, list) else []
        return tuple(Image(part.image_url.url) for part in parts if part.image_url)


def earlier_message(team: str, text: str, images: Iterable[Image] = (), *, by_user: bool) -> Message:
    """What the user said to the team at this address before the chat began, or what the team answered."""
    if by_user:
        return Message(sender=USER, audience=(team,), text=text, images=tuple(images))
    return Message(sender=team, audience=(team, USER), text=text, from_history=True)


def history_events(history: History, team: str) -> tuple[list[Event], list[str]]:
    """The events, and in words what was left out."""
    if isinstance(history, str | bytes | Mapping) or not isinstance(history, Iterable):
        raise InputError(f"A history cannot be {type(history).__name__}. {SHAPE}")
    log, lost = Log(), []
    waiting: dict[str | None, ToolCall] = {}
    for number, given in enumerate(history, 1):
        entry = _entry(given, number)
        if entry.role == "tool":
            if (call := waiting.pop(entry.tool_call_id, None)) is None:
                raise InputError(f"Message {number} of the history answers no call. Check its tool_call_id.")
            log.append(ToolResult(sender=team, audience=(team,), call_id=call.id, tool=call.name, text=entry.text))
        elif waiting:
            break
        elif entry.role in ("system", "developer"):
            lost = [SYSTEM_LEFT_OUT]
        elif entry.tool_calls:
            calls = [(each.id, ToolCall(each.id, *msgspec.structs.astuple(each.function))) for each in entry.tool_calls]
            waiting = {name: log.with_unique_id(call) for name, call in calls}
            asked = tuple(waiting.values())
            log.append(Message(sender=team, audience=(team,), text=entry.text, calls=asked, from_history=True))
        elif entry.text.strip() or entry.images:
            log.append(earlier_message(team, entry.text, entry.images, by_user=entry.role == "user"))
    for call in waiting.values():
        raise InputError(f"The history has no result for its call of {call.name}. Add it, or leave the call out.")
    return log.events, lost


def _entry(given: object, number: int) -> _HistoryEntry:
    try:
        return msgspec.convert(given.model_dump() if isinstance(given, pydantic.BaseModel) else given, _HistoryEntry)
    except msgspec.ValidationError as error:
        raise InputError(f"Message {number} of the history cannot be read: {error}. {SHAPE}") from None
