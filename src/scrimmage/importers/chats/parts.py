"""The content of a message: OpenAI's parts, Anthropic's and Bedrock's blocks, Gemini's and OpenTelemetry's parts."""

import json
from typing import Any

from scrimmage.importers.chats.entries import LogEntry, LoggedCall
from scrimmage.importers.unread import Unread, shape_of

CALL_TYPES = (
    *("function_call", "custom_tool_call", "mcp_call", "tool_use", "server_tool_use", "mcp_tool_use"),
    *("tool_call", "tool-call"),
)
RESULT_TYPES = (
    *("function_call_output", "custom_tool_call_output", "tool_result", "mcp_tool_result"),
    *("tool_call_response", "tool-result"),
)
REASONING_TYPES = ("reasoning", "thinking", "redacted_thinking")
_TEXT_TYPES = (None, "text", "input_text", "output_text", "refusal")
_CALL_ID = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "id")


def first(value: dict[str, Any], *keys: str) -> Any:
    """The value of the first of the keys that has one."""
    for key in keys:
        if (found := value.get(key)) is not None:
            return found
    return None


def as_json(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def read_content(content: Any, entry: LogEntry, unread: Unread) -> list[LogEntry]:
    """Put the text, images and calls in the entry. The tool results among them are returned."""
    if isinstance(content, str):
        entry.text = content
        return []
    results: list[LogEntry] = []
    texts = []
    for part in content if isinstance(content, list) else [] if content is None else [content]:
        if not isinstance(part, dict):
            texts.append("" if part is None else as_json(part))
        elif part.get("type") in REASONING_TYPES or part.get("thought") is True or "reasoningContent" in part:
            continue
        elif (text := _text(part)) is not None:
            texts.append(text)
        elif call := _wrapped(part, CALL_TYPES, "functionCall", "function_call", "toolUse"):
            entry.calls += read_calls([call], unread)
        elif result := _result_in(part):
            results.append(read_result(result, unread))
        elif image := _image(part):
            entry.images.append(image)
        elif part is content and "type" not in part:  # Structured output.
            texts.append(as_json(part))
        else:
            unread.add(f"a part of a message {shape_of(part)}")
    entry.text = _joined(texts)
    return results


def read_calls(calls: Any, unread: Unread) -> list[LoggedCall]:
    found = []
    for call in calls if isinstance(calls, list) else [calls]:
        outer = call if isinstance(call, dict) else {}
        inner = first(outer, "function", "custom")
        inner = inner if isinstance(inner, dict) else outer
        if isinstance(name := first(inner, "name", "toolName", "tool_name", "tool", "function"), str):
            arguments = first(inner, "arguments", "args", "input", "parameters") or {}
            found.append(LoggedCall(name, as_json(arguments), str(first(outer, *_CALL_ID) or "")))
        else:
            unread.add(f"a tool call {shape_of(call)} that names no tool")
    return found


def read_result(result: dict[str, Any], unread: Unread) -> LogEntry:
    value = first(result, "content", "output", "response", "result", "text", "value")
    failed = bool(first(result, "is_error", "isError", "error")) or result.get("status") in ("error", "failed")
    return LogEntry(
        "tool",
        result_text(result.get("error") if value is None else value, unread),
        name=str(first(result, "name", "toolName", "tool_name") or ""),
        call_id=str(first(result, *_CALL_ID) or ""),
        failed=failed,
    )


def result_text(value: Any, unread: Unread) -> str:
    """What the tool returned, without what its provider wraps around that."""
    match value:
        case None:
            return ""
        case {"result": inner} | {"output": inner} | {"json": inner} if len(value) == 1:
            return as_json(inner)
        case {"type": "text" | "json", "value": inner}:
            return as_json(inner)
        case [{"json": inner}]:
            return as_json(inner)
        case [_, *_] if all(map(_is_block, value)):
            for part in value:
                if _text(part) is None:
                    unread.add(f"a part of a tool's result {shape_of(part)}")
            return _joined([_text(part) or "" for part in value])
    return as_json(value)


def _is_block(part: Any) -> bool:
    """As opposed to a row of the tool's own data."""
    kinds = ("text", "input_text", "output_text", "image", "image_url", "input_image", "input_file")
    return isinstance(part, dict) and (part.get("type") in kinds or part.keys() == {"text"})


def _joined(texts: list[str]) -> str:
    """Parts are pieces of one sentence, as around a citation, or paragraphs that must not run together."""
    whole = ""
    for text in filter(None, texts):
        whole += "\n" + text if whole and not whole[-1].isspace() and text[0].isalnum() else text
    return whole


def _text(part: dict[str, Any]) -> str | None:
    if (kind := part.get("type")) not in _TEXT_TYPES:
        return None
    text = first(part, "text", "value", "content", "refusal") if kind or len(part) == 1 else part.get("text")
    text = text.get("value") if isinstance(text, dict) else text
    return text if isinstance(text, str) else None


def _wrapped(part: dict[str, Any], types: tuple[str, ...], *keys: str) -> dict[str, Any] | None:
    """A call or result is known by its type, or by the key that it is under."""
    inner = first(part, *keys)
    return inner if isinstance(inner, dict) else part if part.get("type") in types else None


def _result_in(part: dict[str, Any]) -> dict[str, Any] | None:
    if str(part.get("type")).endswith("_tool_result"):  # Each of Anthropic's own tools has a type for it.
        return part
    return _wrapped(part, RESULT_TYPES, "functionResponse", "function_response", "toolResult")


def _image(part: dict[str, Any]) -> str:
    source = first(part, "image_url", "source", "inlineData", "inline_data", "image") or part
    if isinstance(source, dict):
        kind, data = first(source, "media_type", "mimeType", "mime_type"), first(source, "data", "base64", "content")
        if str(kind).startswith("image/") and isinstance(data, str):
            return f"data:{kind};base64,{data.replace('-', '+').replace('_', '/')}"
        source = first(source, "url", "uri")
    is_image = "image" in str(first(part, "modality", "type"))
    return (
        source if is_image and isinstance(source, str) and source.startswith(("http://", "https://", "data:")) else ""
    )
