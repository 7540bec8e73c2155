"""OpenTelemetry's spans and log records, as OTLP's JSON or as the console exporter prints them."""

import re
from collections.abc import Iterator
from typing import Any

from scrimmage.importers.chats.exchanges import read_response, seconds
from scrimmage.importers.chats.messages import read_messages
from scrimmage.importers.chats.parts import first
from scrimmage.importers.json_stream import parsed
from scrimmage.importers.traces.span import Kind, LoggedSpan
from scrimmage.importers.unread import Unread

_NESTING = ("resourceSpans", "resource_spans", "scopeSpans", "scope_spans", "resourceLogs", "scopeLogs", "logRecords")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "llm", "generation"), "model"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
}
_KIND = ("gen_ai.operation.name", "openinference.span.kind", "langfuse.observation.type", "llm.request.type")
_SESSION = ("gen_ai.conversation.id", "session.id", "langfuse.session.id")
_INPUT = ("gen_ai.input.messages", "gen_ai.prompt", "langfuse.observation.input", "input.value")
_OUTPUT = ("gen_ai.output.messages", "gen_ai.completion", "langfuse.observation.output", "output.value")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_WRAPPER = re.compile(r"\.(?:message|tool_call|message_content)(?=\.)")


def is_otel(value: dict[str, Any]) -> bool:
    if not value.keys().isdisjoint(_NESTING):
        return True
    return ("attributes" in value or "spanId" in value) and bool(_id(value, "traceId", "trace_id"))


def read_otel(value: dict[str, Any], unread: Unread) -> Iterator[LoggedSpan]:
    if (inner := first(value, *_NESTING, "spans")) is not None:
        for item in inner if isinstance(inner, list) else ():
            yield from read_otel(item, unread) if isinstance(item, dict) else ()
    elif _id(value, "traceId", "trace_id"):
        yield _span(value, unread)
    elif "body" in value:
        unread.add("a log record that belongs to no trace")


def _span(value: dict[str, Any], unread: Unread) -> LoggedSpan:
    attributes = _attributes(value.get("attributes"))
    nanoseconds = first(value, "startTimeUnixNano", "start_time_unix_nano", "timeUnixNano", "observedTimeUnixNano")
    has_prompt = any(key.startswith("gen_ai.prompt") for key in attributes) or "gen_ai.request.model" in attributes
    span = LoggedSpan(
        trace=_id(value, "traceId", "trace_id"),
        id=_id(value, "spanId", "span_id") or unread.place,
        kind=_KINDS.get(str(first(attributes, *_KIND) or ("chat" if has_prompt else "")).lower(), "other"),
        time=seconds(nanoseconds) / 1e9 or seconds(first(value, "start_time", "timestamp")),
        parent=str(first(value, "parentSpanId", "parent_span_id", "parent_id") or ""),
        session=str(first(attributes, *_SESSION) or ""),
        agent=str(attributes.get("gen_ai.agent.name") or ""),
        place=unread.place,
        metadata=_metadata(attributes),
    )
    events = [value] if "name" not in value else value.get("events")  # A log record is an event of its span's.
    events = [event for event in events if isinstance(event, dict)] if isinstance(events, list) else []
    if span.kind == "tool":
        _read_tool(span, value, attributes, unread)
    elif span.kind == "model" or not span.parent:
        for event in events:
            attributes = _attributes(event.get("attributes")) | attributes
        _read_messages(span, attributes, unread)
    for event in events:
        _read_event(span, event, unread)
    return span


def _read_messages(span: LoggedSpan, attributes: dict[str, Any], unread: Unread) -> None:
    given = _numbered(attributes, "gen_ai.prompt.", "llm.input_messages.") or first(attributes, *_INPUT)
    returned = _numbered(attributes, "gen_ai.completion.", "llm.output_messages.") or first(attributes, *_OUTPUT)
    span.read(given, returned, unread)
    if span.sent and (system := attributes.get("gen_ai.system_instructions")):
        span.sent[:0] = read_messages([{"role": "system", "content": parsed(system)}], unread)


def _read_tool(span: LoggedSpan, value: dict[str, Any], attributes: dict[str, Any], unread: Unread) -> None:
    status = value["status"] if isinstance(value.get("status"), dict) else {}
    failed = first(status, "code", "status_code") in (2, "ERROR", "STATUS_CODE_ERROR") or "error.type" in attributes
    span.read_tool(
        first(attributes, "gen_ai.tool.name", "tool.name") or value.get("name"),
        first(attributes, "gen_ai.tool.call.arguments", *_INPUT),
        first(attributes, "gen_ai.tool.call.result", *_OUTPUT),
        failed and (first(status, "message", "description") or True),
        unread,
        attributes.get("gen_ai.tool.call.id"),
    )


def _read_event(span: LoggedSpan, event: dict[str, Any], unread: Unread) -> None:
    """Up to version 1.36, the conventions have an event for each message."""
    attributes = _attributes(event.get("attributes"))
    name = str(first(event, "eventName", "event_name", "name") or attributes.get("event.name"))
    body = parsed(_plain(event.get("body")) or attributes.get("gen_ai.event.content")) or attributes
    if not isinstance(body, dict):
        return
    if found := _MESSAGE_EVENT.fullmatch(name):
        span.sent += read_messages([{"role": found[1], **body}], unread)
    elif name == "gen_ai.choice":
        message = parsed(body.get("message"))
        span.received += read_response(
            {"role": "assistant", **message} if isinstance(message, dict) else message, unread
        )
    else:
        return
    span.kind = "model"


def _numbered(attributes: dict[str, Any], *prefixes: str) -> list[Any]:
    """Messages from attributes such as `gen_ai.prompt.0.role`, as OpenLLMetry and OpenInference write them."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(prefixes):
            *path, last = _WRAPPER.sub("", key).replace(".contents.", ".content.").split(".")[2:22]
            branch: Any = tree
            for step in path:
                branch = branch.setdefault(step, {}) if isinstance(branch, dict) else None
            if isinstance(branch, dict):
                branch[last] = value
    return messages if isinstance(messages := _with_lists(tree), list) else []


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if all(key.isdecimal() for key in tree):
        return [_with_lists(tree[key]) for key in sorted(tree, key=lambda key: (len(key), key))]
    return {key: _with_lists(item) for key, item in tree.items()}


def _metadata(attributes: dict[str, Any]) -> dict[str, Any]:
    content = (*_INPUT, *_OUTPUT, "llm.", "gen_ai.tool.", "gen_ai.system_instructions")
    return {
        key.rpartition(".metadata.")[2]: parsed(value)
        for key, value in attributes.items()
        if not key.startswith(content) and len(str(value)) < 1000
    }


def _id(value: dict[str, Any], *keys: str) -> str:
    context = value.get("context")
    return str(first(value, *keys) or (first(context, *keys) if isinstance(context, dict) else None) or "")


def _attributes(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        return {str(pair.get("key")): _plain(pair.get("value")) for pair in value if isinstance(pair, dict)}
    return value if isinstance(value, dict) else {}


def _plain(value: Any) -> Any:
    """OTLP wraps each value in its type."""
    match value:
        case {"stringValue": inner} | {"string_value": inner} | {"boolValue": inner} | {"doubleValue": inner}:
            return inner
        case {"intValue": inner}:
            return int(inner) if re.fullmatch(r"-?[0-9]{1,19}", str(inner)) else inner
        case {"arrayValue": {"values": list(items)}}:
            return [_plain(item) for item in items]
        case {"kvlistValue": dict(inner)}:
            return _attributes(inner.get("values"))
    return value or None
