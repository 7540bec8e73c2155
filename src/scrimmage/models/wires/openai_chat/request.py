"""Writing a chat completion request."""

import msgspec

from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Request
from scrimmage.core.prompt import Prompt
from scrimmage.models.quirks import Quirk
from scrimmage.models.wires.base import CallIds, Json, Wire, instructions_with_schema, sendable_arguments, sendable_name

# The value that Gemini documents for calls that it did not make itself.
UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


def write_request(wire: Wire, request: Request, quirks: frozenset[Quirk], *, stream: bool) -> Json:
    prompt = request.prompt
    body: Json = {"model": wire.model, **wire.settings_for(request, quirks)}
    if Quirk.MAX_COMPLETION_TOKENS in quirks and "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
    if stream:
        body["stream"] = True
        if Quirk.NO_STREAM_OPTIONS not in quirks:
            body["stream_options"] = {"include_usage": True}
    if prompt.tools:
        body["tools"] = prompt.encoded("openai", _tools)
    else:  # These are refused without tools, and one model serves agents with and without.
        body.pop("tool_choice", None)
        body.pop("parallel_tool_calls", None)
    instructions = prompt.instructions
    if prompt.output_schema:
        if Quirk.NO_RESPONSE_FORMAT in quirks or (prompt.tools and Quirk.SCHEMA_BLOCKS_TOOLS in quirks):
            instructions = instructions_with_schema(prompt)
        else:
            schema = {"name": "answer", "schema": prompt.output_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if wire.origin.startswith("openrouter@") and wire.model.startswith("anthropic/"):
        body.setdefault("cache_control", {"type": "ephemeral"})  # Claude caches only when asked.
    body["messages"] = _messages(instructions, request.messages, wire.origin, quirks)
    return body


def _tools(prompt: Prompt) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode([{"type": "function", "function": tool} for tool in prompt.tools]))


def _messages(instructions: str, history: list[ChatMessage], origin: str, quirks: frozenset[Quirk]) -> list[Json]:
    messages: list[Json] = []
    if instructions and Quirk.NO_SYSTEM_ROLE in quirks:
        first, *rest = history
        history = [msgspec.structs.replace(first, text=f"{instructions}\n\n{first.text}"), *rest]
    elif instructions:
        messages.append({"role": "system", "content": instructions})
    ids = CallIds(origin, short=Quirk.SHORT_CALL_IDS in quirks)
    bridge, wants_reasoning = Quirk.NO_USER_AFTER_TOOL in quirks, Quirk.WANTS_REASONING_BACK in quirks
    signs = Quirk.WANTS_SIGNATURES in quirks
    for message in history:
        if message.role == "tool":
            messages.append({"role": "tool", "tool_call_id": ids[message.call_id], "content": message.text})
        elif message.role == "assistant":
            messages.append(_assistant(message, origin, ids, wants_reasoning=wants_reasoning, signs=signs))
        else:
            if bridge and messages and messages[-1]["role"] == "tool":
                messages.append({"role": "assistant", "content": "Noted."})
            messages.append({"role": "user", "content": _with_images(message) if message.images else message.text})
    return messages


def _with_images(message: ChatMessage) -> list[Json]:
    text = [{"type": "text", "text": message.text}] if message.text else []
    return [*text, *({"type": "image_url", "image_url": {"url": image.url}} for image in message.images)]


def _assistant(message: ChatMessage, origin: str, ids: CallIds, *, wants_reasoning: bool, signs: bool) -> Json:
    entry: Json = {"role": "assistant", "content": message.text or None}
    native = message.origin == origin
    private = message.private if native else None
    if private and private.opaque:
        entry |= private.opaque
    if wants_reasoning:  # A space is the least that DeepSeek takes for a message that it did not think up.
        entry["reasoning_content"] = (private and private.reasoning) or " "
    if message.calls:
        calls = entry["tool_calls"] = []
        for call in message.calls:
            function = {"name": sendable_name(call), "arguments": sendable_arguments(call)}
            calls.append({"id": ids.add(call, message), "type": "function", "function": function})
            if native and call.opaque:
                calls[-1] |= call.opaque
        if signs and not native:
            calls[0] |= UNSIGNED
    return entry
