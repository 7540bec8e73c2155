"""Writing a chat completion request."""

import msgspec
from msgspec.structs import replace

from scrimmage.core.messages import ChatMessage, Private
from scrimmage.core.model import Request
from scrimmage.core.prompt import Prompt
from scrimmage.models.quirks import Quirk
from scrimmage.models.wires.base import CallIds, Json, Wire, instructions_with_schema, sendable_arguments, sendable_name
from scrimmage.models.wires.cache_marks import MARK, mark_history, text_blocks
from scrimmage.models.wires.openai_chat.reply import CAME_IN
from scrimmage.models.wires.schemas import plain

# The value that Gemini documents for calls that it did not make itself.
UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


def write_request(wire: Wire, request: Request, quirks: frozenset[Quirk], *, stream: bool) -> Json:
    prompt = request.prompt
    body: Json = {"model": wire.model, **wire.settings_for(request, quirks)}
    if "seed" in request.settings and Quirk.NO_SEED not in quirks:
        body.setdefault("seed", request.settings["seed"])
    if Quirk.RANDOM_SEED in quirks and "seed" in body:
        body.setdefault("random_seed", body.pop("seed"))
    if Quirk.MAX_COMPLETION_TOKENS in quirks and "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
    if stream:
        body["stream"] = True
        if Quirk.NO_STREAM_OPTIONS not in quirks:
            body["stream_options"] = {"include_usage": True}
    is_plain = Quirk.PLAIN_SCHEMAS in quirks
    if prompt.tools:
        body["tools"] = prompt.encoded("openai, plain", _plain_tools) if is_plain else prompt.encoded("openai", _tools)
    else:  # These are refused without tools, and one model serves agents with and without.
        body.pop("tool_choice", None)
        body.pop("parallel_tool_calls", None)
    instructions = prompt.instructions
    if prompt.output_schema:
        unenforced = Quirk.NO_RESPONSE_FORMAT in quirks or (prompt.tools and Quirk.SCHEMA_BLOCKS_TOOLS in quirks)
        unenforced = unenforced or (is_plain and "$defs" in prompt.output_schema)
        if unenforced or Quirk.SCHEMA_UNREAD in quirks:
            instructions = instructions_with_schema(prompt)
        if not unenforced:
            schema = {"name": "answer", "schema": plain(prompt.output_schema) if is_plain else prompt.output_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
    body["messages"] = messages = _messages(instructions, request.messages, wire.origin, quirks)
    if instructions and messages[0].get("content") is prompt.instructions:  # Often most of a request's text.
        messages[0]["content"] = prompt.encoded("instructions", _instructions)
    return body


def _instructions(prompt: Prompt) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(prompt.instructions))


def _tools(prompt: Prompt) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode([{"type": "function", "function": tool} for tool in prompt.tools]))


def _plain_tools(prompt: Prompt) -> msgspec.Raw:
    return _tools(Prompt(tools=tuple(replace(tool, parameters=plain(tool.parameters)) for tool in prompt.tools)))


def _messages(instructions: str, history: list[ChatMessage], origin: str, quirks: frozenset[Quirk]) -> list[Json]:
    marks = Quirk.WANTS_CACHE_MARKS in quirks and Quirk.NO_CACHE_MARKS not in quirks
    system: list[Json] = []
    if instructions and Quirk.NO_SYSTEM_ROLE in quirks:
        first, *rest = history
        history = [replace(first, text=f"{instructions}\n\n{first.text}"), *rest]
    elif instructions:
        marked = [{"type": "text", "text": instructions, **MARK}]
        system = [{"role": "system", "content": marked if marks else instructions}]
    messages: list[Json] = []
    ids = CallIds(origin, short=Quirk.SHORT_CALL_IDS in quirks)
    needs_reply_to_results = Quirk.NO_USER_AFTER_TOOL in quirks
    for message in history:
        if message.role == "tool":
            content = [{"type": "text", "text": message.text}] if marks and message.text.strip() else message.text
            messages.append({"role": "tool", "tool_call_id": ids[message.call_id], "content": content})
        elif message.role == "assistant":
            messages.append(_assistant(message, origin, ids, quirks))
        else:
            if needs_reply_to_results and messages and messages[-1]["role"] == "tool":
                messages.append({"role": "assistant", "content": "Noted."})
            content = _user_blocks(message, for_marks=marks) if marks or message.images else message.text
            messages.append({"role": "user", "content": content})
    if marks:
        mark_history(messages, history[-1])
        if Quirk.MARKS_WHOLE_RESULTS in quirks:
            _move_marks_to_results(messages)
    return system + messages


def _move_marks_to_results(messages: list[Json]) -> None:
    for message in messages:
        if message["role"] == "tool" and isinstance(message["content"], list):
            (block,) = message["content"]
            message |= {"content": block["text"], **(MARK if "cache_control" in block else {})}


def _user_blocks(message: ChatMessage, *, for_marks: bool) -> list[Json]:
    text = text_blocks(message) if for_marks else [{"type": "text", "text": message.text}] if message.text else []
    return [*text, *({"type": "image_url", "image_url": {"url": image.url}} for image in message.images)]


def _assistant(message: ChatMessage, origin: str, ids: CallIds, quirks: frozenset[Quirk]) -> Json:
    entry: Json = {"role": "assistant", "content": message.text or None}
    native = message.origin == origin
    private = message.private if native else None
    if private and private.opaque:
        entry |= private.opaque
        if (came_in := entry.pop(CAME_IN, None)) and Quirk.NO_REASONING_BACK not in quirks:
            entry |= _reasoning(came_in, private, message)
    if Quirk.WANTS_REASONING_BACK in quirks:  # A space is the least that DeepSeek takes for another model's message.
        entry["reasoning_content"] = (private and private.reasoning) or " "
    if message.calls:
        calls = entry["tool_calls"] = []
        for call in message.calls:
            function = {"name": sendable_name(call.name), "arguments": sendable_arguments(call)}
            calls.append({"id": ids.add(call, message), "type": "function", "function": function})
            if native and call.opaque:
                calls[-1] |= call.opaque
        if not native and Quirk.WANTS_SIGNATURES in quirks:
            calls[0] |= UNSIGNED
    return entry


def _reasoning(came_in: str, private: Private, message: ChatMessage) -> Json:
    """The fields that give a model its reasoning back where it wrote it."""
    if came_in == "chunk":
        thinking = {"type": "thinking", "thinking": [{"type": "text", "text": private.reasoning}]}
        return {"content": [thinking, *([{"type": "text", "text": message.text}] if message.text else [])]}
    if came_in == "tags":  # Chat templates keep it only between calls, and not every server would remove the rest.
        return {"content": f"<think>\n{private.reasoning}\n</think>\n\n{message.text}"} if message.calls else {}
    return {came_in: private.reasoning}
