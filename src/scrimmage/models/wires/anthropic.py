"""Anthropic's Messages format."""

import json
import re
from typing import Any

import msgspec

from scrimmage.core.messages import ChatMessage, Image, Private, ToolCall
from scrimmage.core.model import Reply, Request
from scrimmage.core.prompt import Prompt
from scrimmage.core.usage import UNREPORTED, Usage
from scrimmage.models.faults import Fault
from scrimmage.models.quirks import Quirk
from scrimmage.models.wires.base import (
    Assembler,
    CallIds,
    Json,
    OnText,
    Wire,
    count,
    instructions_with_schema,
    sendable_arguments,
    sendable_name,
)

DEFAULT_MAX_TOKENS = 8192
CACHE = {"cache_control": {"type": "ephemeral"}}
_ENFORCEABLE = ("type", "description", "enum", "const", "required", "$ref")


class AnthropicFormat(Wire):
    def encode(self, request: Request, quirks: frozenset[Quirk], *, stream: bool) -> Json:
        prompt = request.prompt
        body: Json = {"model": self.model, "max_tokens": DEFAULT_MAX_TOKENS, **self.settings_for(request, quirks)}
        if stream:
            body["stream"] = True
        instructions = prompt.instructions
        if prompt.output_schema:
            schema = None if Quirk.NO_RESPONSE_FORMAT in quirks else _enforceable(prompt.output_schema)
            if schema:
                output_format = {"format": {"type": "json_schema", "schema": schema}}
                body["output_config"] = body.get("output_config", {}) | output_format
            else:
                instructions = instructions_with_schema(prompt)
        # Two cache marks: after the tools and instructions, which conversations share, and after the history.
        if instructions.strip():
            body["system"] = [{"type": "text", "text": instructions, **CACHE}]
        if prompt.tools:
            body["tools"] = prompt.encoded("anthropic", _tools)
        elif names := dict.fromkeys(sendable_name(call) for message in request.messages for call in message.calls):
            # A teammate's calls are refused unless the request declares tools.
            body["tools"] = [{"name": name, "input_schema": {"type": "object"}} for name in names]
            body["tool_choice"] = {"type": "none"}
        body["messages"] = self._messages(request.messages)
        body["messages"][-1]["content"][-1] |= CACHE
        return body

    def _messages(self, history: list[ChatMessage]) -> list[Json]:
        messages: list[Json] = []
        ids = CallIds(self.origin)
        for message in history:
            role = "assistant" if message.role == "assistant" else "user"
            if not messages or messages[-1]["role"] != role:
                messages.append({"role": role, "content": []})
            messages[-1]["content"] += self._blocks(message, ids)
        return messages

    def _blocks(self, message: ChatMessage, ids: CallIds) -> list[Json]:
        has_text = bool(message.text.strip())  # Blank text blocks are refused.
        if message.role == "tool":
            result = {"type": "tool_result", "tool_use_id": ids[message.call_id], "is_error": message.failed}
            return [result | {"content": message.text} if has_text else result]
        own = message.private.opaque if message.private and message.origin == self.origin else None
        blocks = [*(own or {}).get("thinking", ()), *map(_image, message.images)]
        if has_text or not (message.calls or message.images):
            blocks.append({"type": "text", "text": message.text if has_text else "(no text)"})
        for call in message.calls:
            use = {"type": "tool_use", "id": ids.add(call, message), "name": sendable_name(call)}
            blocks.append(use | {"input": msgspec.Raw(sendable_arguments(call))})
        return blocks

    def decode(self, body: Json, request: Request) -> Reply:
        usage = _usage(body.get("usage"))
        if body.get("error"):
            raise Fault.from_error_field(body["error"], usage)
        blocks, stop = body["content"], body.get("stop_reason") or "end_turn"
        cut = stop in ("max_tokens", "model_context_window_exceeded")
        thinking = [block for block in blocks if block["type"] in ("thinking", "redacted_thinking")]
        reasoning = "".join(block.get("thinking", "") for block in thinking)
        calls = [
            # The server closes the braces of a call that was cut short, so its input only looks whole.
            ToolCall(block.get("id") or "", block["name"], "" if cut and block is blocks[-1] else _arguments(block))
            for block in blocks
            if block["type"] == "tool_use"
        ]
        return Reply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            calls=tuple(calls),
            usage=usage,
            private=Private(reasoning, {"thinking": thinking}) if thinking else None,
            origin=self.origin,
            finish="length" if cut else stop,
        )

    def assembler(self, on_text: OnText) -> Assembler:
        return _EventAssembler(on_text)


class _EventAssembler(Assembler):
    def __init__(self, on_text: OnText) -> None:
        self._on_text = on_text
        self._blocks: list[Json] = []
        self._by_index: dict[int, Json] = {}
        self._usage: Json = {}
        self._stop: str | None = None

    def feed(self, event: Json) -> None:
        match event.get("type"):
            case "error":
                raise Fault.from_error_field(event.get("error"))
            case "message_start":
                self._usage = event["message"].get("usage") or {}
            case "content_block_start":
                self._by_index[event["index"]] = event["content_block"]
                self._blocks.append(event["content_block"])  # Gateways give one index to several blocks.
            case "content_block_delta":
                block, delta = self._by_index[event["index"]], event["delta"]
                for key in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                    block[key] = (block.get(key) or "") + delta[key]
                if self._on_text and delta.get("text"):
                    self._on_text(delta["text"])
            case "message_delta":
                self._stop = event["delta"].get("stop_reason") or self._stop
                self._usage |= {key: value for key, value in (event.get("usage") or {}).items() if value}

    def body(self) -> Json:
        if not self._stop:
            raise Fault(0, "the stream broke off")
        return {"content": self._blocks, "stop_reason": self._stop, "usage": self._usage}


def _tools(prompt: Prompt) -> msgspec.Raw:
    tools: list[Json] = [
        {"name": tool.name, "description": tool.description, "input_schema": {"type": "object"} | tool.parameters}
        for tool in prompt.tools
    ]
    if not prompt.instructions.strip():
        tools[-1] |= CACHE
    return msgspec.Raw(msgspec.json.encode(tools))


def _image(image: Image) -> Json:
    inline = re.match(r"data:([^;,]+);base64,", image.url)
    if not inline:
        return {"type": "image", "source": {"type": "url", "url": image.url}}
    return {"type": "image", "source": {"type": "base64", "media_type": inline[1], "data": image.url[inline.end() :]}}


def _arguments(block: Json) -> str:
    written = block.get("partial_json") or block.get("input") or {}
    return written if isinstance(written, str) else json.dumps(written, ensure_ascii=False)


def _usage(reported: Any) -> Usage:
    if not isinstance(reported, dict) or (fresh := count(reported.get("input_tokens"))) is None:
        return UNREPORTED
    cached = count(reported.get("cache_read_input_tokens")) or 0
    written = count(reported.get("cache_creation_input_tokens")) or 0
    return Usage(
        model_calls=1,
        input_tokens=fresh + cached + written,
        cached_tokens=cached,
        cache_write_tokens=written,
        output_tokens=count(reported.get("output_tokens")),
    )


def _enforceable(schema: Json) -> Json | None:
    """The schema in the subset that Anthropic enforces, or None when open objects or recursion rule that out."""
    is_open = schema.get("type") == "object" and "properties" not in schema
    if is_open or "$defs" in schema or not schema.keys() & {"type", "enum", "const", "anyOf", "oneOf"}:
        return None
    kept = {key: schema[key] for key in _ENFORCEABLE if key in schema}
    parts: list[Json | None] = []
    if "properties" in schema:
        kept["properties"] = {name: _enforceable(part) for name, part in schema["properties"].items()}
        kept["additionalProperties"] = False
        parts += kept["properties"].values()
    if "items" in schema:
        kept["items"] = _enforceable(schema["items"])
        parts.append(kept["items"])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        kept["anyOf"] = [_enforceable(choice) for choice in choices]
        parts += kept["anyOf"]
    if rules := {k: v for k, v in schema.items() if k not in kept and k not in ("oneOf", "default")}:
        kept["description"] = f"{kept.get('description', '')} {json.dumps(rules)}".strip()
    return None if None in parts else kept
