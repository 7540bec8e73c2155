"""Finding the messages in a logged conversation, request or response, and the labels beside them."""

import math
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec

from scrimmage.importers.chats.entries import LogEntry, LogExchange, added_to
from scrimmage.importers.chats.messages import is_message, read_messages
from scrimmage.importers.chats.parts import as_json, first, read_content
from scrimmage.importers.json_stream import parsed
from scrimmage.importers.unread import Unread, shape_of

_HISTORY = (
    *("messages", "contents", "history", "chat_history", "conversation", "conversations", "traj", "trajectory"),
    *("transcript", "dialogue", "dialog", "chat", "turns", "items"),
)
_REQUEST = ("request", "request_body", "body", "kwargs", "input", "inputs")
_QUESTION = ("prompt", "question", "query", "user_message", "user_input")
_SYSTEM = ("system", "instructions", "systemInstruction", "system_instruction")
_RESPONSE = (
    *("choices", "candidates", "generations", "response", "response_body", "output", "outputs", "completion"),
    *("reply", "answer", "assistant_message", "final_output", "output_text"),
)
_INNER = ("messages", *_RESPONSE, "body", "message", "result")
_SESSION = ("conversation_id", "conversationId", "thread_id", "threadId", "session_id", "sessionId", "chat_id")
_NOT_METADATA = frozenset({*_HISTORY, *_REQUEST, *_QUESTION, *_SYSTEM, *_RESPONSE, "tools", "metadata"})
_Whole = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class _Labels(msgspec.Struct):
    id: _Whole | str | None = None
    task: _Whole | str | None = None
    team: str | None = None
    trial: _Whole | None = None
    score: float | bool | None = None


def read_exchange(value: dict[str, Any], unread: Unread) -> LogExchange | None:
    """None if it holds no messages."""
    if not (sent := read_request(value, unread)):
        return None
    request, response = _object(first(value, *_REQUEST)), _object(first(value, "response", "response_body"))
    exchange = _labelled(
        LogExchange(sent, place=unread.place), value | {"metadata": metadata_of(request) | metadata_of(value)}, unread
    )
    # Beside a whole conversation, `answer` or `output` may be its last reply again, or a label.
    if (key := next(filter(value.get, _RESPONSE), None)) is not None:
        received = after_request(sent, read_response({key: value[key]}, unread))
        if sent[-1].role != "assistant" or (key in _RESPONSE[:5] and received[-1:] != sent[-1:]):
            exchange.received = received
    elif sent[-1].role != "assistant":
        exchange.received = _reply_beside(value, sent, unread)
    exchange.response_id = str((response or value).get("id") or "")
    exchange.previous_response_id = str((value | response | request).get("previous_response_id") or "")
    return exchange


def _reply_beside(value: dict[str, Any], sent: list[LogEntry], unread: Unread) -> list[LogEntry]:
    """A response that was merged into its request, or is under a key of the application's own."""
    if value.get("role") == "assistant" and "content" in value:
        return read_messages([{"role": "assistant", "content": value["content"]}], unread)
    others = {key: item for key, item in value.items() if key not in _NOT_METADATA}
    for item in others.values():
        if is_message(item) or (isinstance(item, dict) and not item.keys().isdisjoint(("choices", "candidates"))):
            return [entry for entry in read_response(item, unread) if entry.role == "assistant"]
    if len(sent) < 3 and (texts := {key: item for key, item in others.items() if isinstance(item, str)}):
        unread.add(f"any reply in a conversation {shape_of(texts)} beside its messages")
    return []


def read_lone_message(value: dict[str, Any], unread: Unread) -> LogExchange:
    """A log with a row for each message."""
    exchange = LogExchange(read_messages([value], unread), is_lone_message=True, place=unread.place)
    exchange.metadata = {key: item for key, item in value.items() if key != "content"} | metadata_of(value)
    exchange.session, exchange.time = session_of(exchange.metadata), _time_of(value)
    return exchange


def read_request(value: Any, unread: Unread, *, is_input: bool = False) -> list[LogEntry]:
    """`is_input`: the value is known to be what was asked, so plain text is the user's message."""
    match value := _structure(value):
        case str() if is_input and value.strip():
            return [LogEntry("user", value)]
        case [[dict(), *_] as batch]:
            return read_request(batch, unread)
        case list() if any(is_message(item) or isinstance(item, list) for item in value):
            return read_messages(value, unread)
        case [only] if is_input:
            return read_request(only, unread, is_input=True)
        case dict() if is_input and is_message(value):
            return read_messages([value], unread)
        case dict() if entries := _request_in(value, unread, is_input):
            system = LogEntry("system")
            written = first(value, *_SYSTEM)
            read_content(written.get("parts") if isinstance(written, dict) else written, system, unread)
            return [system, *entries] if system.text else entries
    return []


def _request_in(value: dict[str, Any], unread: Unread, is_input: bool) -> list[LogEntry]:
    is_input = is_input or not value.keys().isdisjoint(_RESPONSE)
    history: list[LogEntry] = []
    for key in _HISTORY:
        if key in value and (history := read_request(value[key], unread, is_input=is_input and key == "contents")):
            break
    if history and history[-1].role in ("user", "tool"):
        return history
    for key in (*_REQUEST, *_QUESTION, *(("args", "message", "text") if is_input else ())):
        if key in value and (asked := read_request(value[key], unread, is_input=is_input)):
            is_repeated = any(entry.signature == asked[-1].signature for entry in history)
            return history if is_repeated else history + asked
    return history


def read_response(value: Any, unread: Unread) -> list[LogEntry]:
    match found := _structure(value):
        case None | "" | []:
            return []
        case {"choices": [choice, *others]} | {"candidates": [choice, *others]} | {"generations": [[choice, *others]]}:
            for _ in others:
                unread.add("a response's alternative to its first choice")
            return read_response(
                first(choice, "message", "content", "text") or choice if _object(choice) else choice, unread
            )
        case dict() if is_message(found):
            return read_messages([found], unread)
        case dict() if inner := next((each for each in map(found.get, _INNER) if _may_be_reply(each)), None):
            return read_response(inner, unread)
        case {"content": _} | {"parts": _} | {"text": str()}:
            return read_messages([found], unread, "assistant")
        case list() if any(map(is_message, found)):
            return read_messages(found, unread, "assistant")
        case [{"type": _}, *_]:
            return read_messages([{"content": found}], unread, "assistant")
        case dict() | list() if not isinstance(value, str) or "error" in found:
            unread.add(f"a response {shape_of(found)}")
            return []
    return [LogEntry("assistant", as_json(value))]


def _may_be_reply(value: Any) -> bool:
    return bool(value) and isinstance(value, str | list | dict)


def after_request(sent: list[LogEntry], received: list[LogEntry]) -> list[LogEntry]:
    """A graph returns its whole state, with the messages that it was sent."""
    if not any(entry.role == "user" for entry in received):
        return received
    if (added := added_to(sent, received)) is not None:
        return added
    asked = [at for at, entry in enumerate(received) if sent and entry.signature == sent[-1].signature]
    return received[asked[-1] + 1 :] if asked and sent[-1].role == "user" else received


def metadata_of(value: dict[str, Any]) -> dict[str, Any]:
    return {key: parsed(item) for key, item in _object(value["metadata"]).items()} if "metadata" in value else {}


def session_of(labels: dict[str, Any]) -> str:
    return str(first(labels, *_SESSION) or "")


def seconds(time: Any) -> float:
    """A time as a number to sort by, or 0."""
    try:
        if isinstance(time, str) and time[4:5] == "-":
            moment = datetime.fromisoformat(time)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return number if math.isfinite(number := float(time or 0)) else 0
    except (ValueError, TypeError, OverflowError):
        return 0


def _time_of(value: dict[str, Any]) -> float:
    return seconds(first(value, "timestamp", "created_at", "start_time", "time"))


def _labelled(exchange: LogExchange, value: dict[str, Any], unread: Unread) -> LogExchange:
    exchange.metadata = {key: item for key, item in value.items() if key not in _NOT_METADATA} | value["metadata"]
    exchange.session, exchange.time = session_of(exchange.metadata), _time_of(value)
    labels = _labels(value, unread)
    exchange.id = labels.id if labels.task is None else labels.task
    exchange.team, exchange.trial = labels.team or "", labels.trial or 0
    exchange.score = None if labels.score is None else float(labels.score)
    if exchange.id is not None and value.keys().isdisjoint(_RESPONSE):  # Whole, whatever it shares with another.
        exchange.session = ""
    return exchange


def _labels(value: dict[str, Any], unread: Unread) -> _Labels:
    with suppress(msgspec.ValidationError):
        return msgspec.convert(value, _Labels)
    fitting = {}
    for name in _Labels.__struct_fields__:
        try:
            fitting[name] = getattr(msgspec.convert({name: value.get(name)}, _Labels), name)
        except msgspec.ValidationError:
            unread.add(f"a conversation's {name!r} of an unexpected type")
    return _Labels(**fitting)


def _structure(value: Any) -> Any:
    return parsed(parsed(value)) if isinstance(value, str) else value


def _object(value: Any) -> dict[str, Any]:
    return found if isinstance(found := parsed(value), dict) else {}
