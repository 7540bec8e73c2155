"""Writing a request for a message."""

import re

import msgspec

from scrimmage.core.messages import ChatMessage, Image
from scrimmage.core.model import Request
from scrimmage.core.prompt import Prompt
from scrimmage.models.quirks import OUTPUT_CAPS, Quirk
from scrimmage.models.wires.base import CallIds, Json, Wire, instructions_with_schema, sendable_arguments, sendable_name
from scrimmage.models.wires.cache_marks import MARK, mark_history, text_blocks
from scrimmage.models.wires.schemas import enforceable

HIGHEST_MAX_TOKENS = 128_000
"""The format needs a cap, and thinking counts toward it, so the default is the most that the model allows."""
STREAM_ABOVE = 21_333
"""Anthropic's SDK refuses to wait for a longer reply without streaming, as it may take over ten minutes."""


def write_request(wire: Wire, request: Request, quirks: frozenset[Quirk], *, stream: bool) -> Json:
    prompt = request.prompt
    most = min((cap for quirk, cap in OUTPUT_CAPS.items() if quirk in quirks), default=HIGHEST_MAX_TOKENS)
    body: Json = {"model": wire.model, "max_tokens": most, **wire.settings_for(request, quirks)}
    if stream or (isinstance(body["max_tokens"], int) and body["max_tokens"] > STREAM_ABOVE):
        body["stream"] = True
    instructions = prompt.instructions
    if prompt.output_schema:
        schema = None if Quirk.NO_RESPONSE_FORMAT in quirks else enforceable(prompt.output_schema)
        if schema:
            output_format = {"format": {"type": "json_schema", "schema": schema}}
            body["output_config"] = body.get("output_config", {}) | output_format
        else:
            instructions = instructions_with_schema(prompt)
    caches = Quirk.NO_CACHE_MARKS not in quirks
    if prompt.tools:
        body["tools"] = prompt.encoded("anthropic", _tools)
    elif names := sorted({sendable_name(call.name) for message in request.messages for call in message.calls}):
        # A teammate's calls are refused unless the request declares tools.
        body["tools"] = [{"name": name, "input_schema": {"type": "object"}} for name in names]
        body["tool_choice"] = {"type": "none"}
    # One mark follows the tools and instructions, which conversations share.
    if instructions.strip():
        body["system"] = [{"type": "text", "text": instructions, **(MARK if caches else {})}]
    elif prompt.tools and caches:
        body["tools"] = prompt.encoded("anthropic, marked", lambda prompt: _tools(prompt, marked=True))
    body["messages"] = _messages(request.messages, wire.origin)
    if caches:
        mark_history(body["messages"], request.messages[-1])
    return body


def _tools(prompt: Prompt, *, marked: bool = False) -> msgspec.Raw:
    tools: list[Json] = [
        {"name": tool.name, "description": tool.description, "input_schema": {"type": "object"} | tool.parameters}
        for tool in prompt.tools
    ]
    if marked:
        tools[-1] |= MARK
    return msgspec.Raw(msgspec.json.encode(tools))


def _messages(history: list[ChatMessage], origin: str) -> list[Json]:
    messages: list[Json] = []
    ids = CallIds(origin)
    for message in history:
        role = "assistant" if message.role == "assistant" else "user"
        if not messages or messages[-1]["role"] != role:
            messages.append({"role": role, "content": []})
        messages[-1]["content"] += _blocks(message, origin, ids) or [{"type": "text", "text": "(no text)"}]
    return messages


def _blocks(message: ChatMessage, origin: str, ids: CallIds) -> list[Json]:
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": ids[message.call_id], "is_error": message.failed}
        return [result | {"content": message.text} if message.text.strip() else result]
    if message.role == "user":
        return [*map(_image, message.images), *text_blocks(message)]
    uses: list[Json] = [
        {
            "type": "tool_use",
            "id": ids.add(call, message),
            "name": sendable_name(call.name),
            "input": msgspec.Raw(sendable_arguments(call)),
        }
        for call in message.calls
    ]
    own = message.private.opaque if message.private and message.origin == origin else None
    return _in_order(own or {}, message.text, uses)


def _in_order(own: Json, text: str, uses: list[Json]) -> list[Json]:
    """A reply's blocks as they came, though its text may since have been edited, and calls left out."""
    thinking, calls = iter(own.get("thinking", ())), iter(uses)
    order = own.get("order") or ["thinking"] * len(own.get("thinking", ()))
    blocks: list[Json | None] = []
    rest = text
    for position, entry in enumerate(order):
        if isinstance(entry, int):
            size = entry if any(isinstance(later, int) for later in order[position + 1 :]) else len(rest)
            blocks.append(_text(rest[:size]))
            rest = rest[size:]
        elif entry == "tool_use":
            blocks.append(next(calls, None))
        elif "thinking" in entry:
            blocks.append(next(thinking, None))
    kept = [block for block in (*blocks, _text(rest), *calls) if block]
    while kept and "thinking" in kept[-1]["type"]:  # A message may not end in thinking, as a cut reply does.
        kept.pop()
    return kept


def _text(text: str) -> Json | None:
    return {"type": "text", "text": text} if text.strip() else None  # Blank text blocks are refused.


def _image(image: Image) -> Json:
    inline = re.match(r"data:([^;,]+);base64,", image.url)
    if not inline:
        return {"type": "image", "source": {"type": "url", "url": image.url}}
    return {"type": "image", "source": {"type": "base64", "media_type": inline[1], "data": image.url[inline.end() :]}}
