"""A list of messages or Responses items as entries, whichever provider or framework wrote it."""

import re
from typing import Any, Literal

import msgspec

from scrimmage.importers.chats.entries import LogEntry, LoggedCall
from scrimmage.importers.chats.parts import (
    CALL_TYPES,
    REASONING_TYPES,
    RESULT_TYPES,
    first,
    read_calls,
    read_content,
    read_result,
)
from scrimmage.importers.unread import Unread, shape_of

ROLES: dict[str, Literal["system", "user", "assistant", "tool"]] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython", "observation"), "tool"),
}
_SPEAKER = ("from", "speaker", "sender", "author", "source")
_CONTENT = ("content", "parts", "text", "value", "message", "refusal")
_CALLS = ("tool_calls", "toolCalls", "function_calls", "function_call", "tool_call")
_KNOWN = frozenset({*_CONTENT, *_CALLS, "role", "name", "type", "id"})
_ABOUT_TOOLS = re.compile("tool|function|call", re.IGNORECASE)
_ITEM_TYPES = (*CALL_TYPES, *RESULT_TYPES, *REASONING_TYPES)


class _PlainFunction(msgspec.Struct):
    name: str
    arguments: str


class _PlainCall(msgspec.Struct):
    id: str
    function: _PlainFunction


class _PlainMessage(msgspec.Struct, forbid_unknown_fields=True):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | None = None
    name: str | None = None
    tool_calls: list[_PlainCall] | None = None
    tool_call_id: str | None = None
    refusal: None = None
    function_call: None = None
    audio: None = None
    annotations: Any = None


def is_message(value: Any) -> bool:
    if not isinstance(value, dict) or "messages" in value:
        return False
    if "role" in value or value.get("type") in _ITEM_TYPES:
        return True
    message = _unwrapped(value)
    return bool(_role(message)) and not message.keys().isdisjoint(_CONTENT)


def read_messages(messages: list[Any], unread: Unread, default_role: str = "") -> list[LogEntry]:
    entries: list[LogEntry] = []
    for message in messages:
        if entry := _plain(message):
            entries.append(entry)
            continue
        match message:
            case [str(role), content] if role in ROLES:  # LangChain's shorthand.
                entries += _read_message({"role": role, "content": content}, unread, "")
            case dict() if message.get("type") in _ITEM_TYPES and not first(message, *_CALLS):
                _add_item(message, entries, unread)
            case dict():
                entries += _read_message(_unwrapped(message), unread, default_role)
            case str() if default_role:
                entries.append(LogEntry(ROLES[default_role], message))
            case _:
                unread.add(f"a message {shape_of(message)}")
    return entries


def _plain(message: Any) -> LogEntry | None:
    """Most messages are OpenAI's, with text alone. This reads those several times as fast."""
    try:
        found = msgspec.convert(message, _PlainMessage)
    except msgspec.ValidationError:
        return None
    calls = [
        LoggedCall(call.function.name, call.function.arguments or "{}", call.id) for call in found.tool_calls or ()
    ]
    if calls and found.role != "assistant":
        return None
    return LogEntry(found.role, found.content or "", found.name or "", calls, found.tool_call_id or "")


def _add_item(item: dict[str, Any], entries: list[LogEntry], unread: Unread) -> None:
    """The Responses API lists each call apart from the words that came with it."""
    if item["type"] in CALL_TYPES:
        if not entries or entries[-1].role != "assistant":
            entries.append(LogEntry("assistant"))
        entries[-1].calls += read_calls([item], unread)
    if item["type"] in (*RESULT_TYPES, "mcp_call"):
        entries.append(read_result(item, unread))


def _unwrapped(message: dict[str, Any]) -> dict[str, Any]:
    if "role" in message:
        return message
    match message:
        case {"lc": _, "id": [*_, str(kind)], "kwargs": dict(fields)}:
            return {"type": kind.removesuffix("Chunk").removesuffix("Message").lower(), **fields}
        case {"type": str(kind), "data": dict(fields)}:
            return {"type": kind, **fields}
        case {"message": {"role": _} as inner}:
            return dict(inner)
    return message


def _role(message: dict[str, Any]) -> str:
    role = message.get("role")
    if role is None:
        kind = message.get("type")
        role = kind if isinstance(kind, str) and kind.lower() in ROLES else first(message, *_SPEAKER)
        role = role.get("role") if isinstance(role, dict) else role
    return role if isinstance(role, str) else ""


def _read_message(message: dict[str, Any], unread: Unread, default_role: str) -> list[LogEntry]:
    content = first(message, *_CONTENT)
    written = _role(message) or (default_role if content is not None and "role" not in message else "")
    if not (written := written or ("user" if "parts" in message else "")):  # Gemini's default.
        unread.add(f"a message {shape_of(message)} and no speaker's role")
        return []
    role = ROLES.get(written.lower())
    if role == "tool":
        return _tool_results(message, content, unread)
    name = first(message, "name", "agent", "agent_name", "sender")
    name = name if isinstance(name, str) and (name != written or "name" in message) else ""
    entry = LogEntry(role or "assistant", name=name or ("" if role else written))
    results = read_content(content, entry, unread)
    if calls := _calls_beside(message):  # LangChain repeats them in the content.
        entry.calls = read_calls(calls, unread)
    if entry.calls and role != "assistant":
        entry.role = "assistant"
    _count_other_keys(message, unread, is_empty=content is None and not calls)
    if not (entry.text or entry.calls or entry.images) and (results or content):
        return results
    if entry.calls and results:  # The provider ran its own tool, and then answered.
        return [LogEntry("assistant", name=entry.name, calls=entry.calls), *results, LogEntry("assistant", entry.text)]
    return [*results, entry]


def _calls_beside(message: dict[str, Any]) -> Any:
    for holder in (message, message.get("additional_kwargs")):
        if isinstance(holder, dict) and (calls := next(filter(None, map(holder.get, _CALLS)), None)):
            return calls
    return None


def _tool_results(message: dict[str, Any], content: Any, unread: Unread) -> list[LogEntry]:
    match content:
        case {"type": "function", "function": {"name": _, "parameters": _}} | {"name": _, "input_schema": _}:
            return []  # Langfuse lists the tools on offer among the messages.
        case [dict(part), *_] if "parts" in message or part.get("type") in RESULT_TYPES:
            results = read_content(content, rest := LogEntry("tool"), unread)
            return results or [rest]
    return [read_result(message, unread)]


def _count_other_keys(message: dict[str, Any], unread: Unread, *, is_empty: bool) -> None:
    """Those that may hold calls, or the words of a message that seems to have none."""
    for key in sorted(message.keys() - _KNOWN):
        holds_calls = isinstance(message[key], list | dict) and _ABOUT_TOOLS.search(key)
        if message[key] and (holds_calls or (is_empty and key not in _SPEAKER)):
            unread.add(f"a message's {key[:40]!r}")
