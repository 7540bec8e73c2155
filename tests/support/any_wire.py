"""Puts a `Model` behind a server in any of the three wire formats. Its replies are checked with the SDKs' types."""

import itertools
import json
from functools import cache

import pydantic

from scrimmage.core.messages import ChatMessage, ToolCall
from scrimmage.core.model import Request
from scrimmage.core.prompt import Prompt, ToolSchema
from tests.support import claude, responses
from tests.support.server import chunk, completion, event_stream

_NUMBERS = itertools.count()
_DELTAS = {
    "text": ("text", "text_delta"),
    "thinking": ("signature", "signature_delta"),
    "tool_use": ("input", "input_json_delta"),
}


def served(model):
    """The `replies` of a `ModelServer`. In the formats that have it, each reply starts with reasoning."""

    async def respond(body):
        read, write = _FORMATS["responses" if "input" in body else "anthropic" if _is_anthropic(body) else "chat"]
        return write(await model.complete(read(body)), body)

    return respond


def _is_anthropic(body):
    return body["model"].startswith("claude")


def _text(content):
    return content if isinstance(content, str) else "\n\n".join(p["text"] for p in content or () if "text" in p)


def _request(instructions, tools, schema, messages):
    if not schema and "fitting this schema: " in instructions:
        schema = json.loads(instructions.rpartition("fitting this schema: ")[2])
    declared = [ToolSchema(t["name"], t["description"], t.get("parameters") or t["input_schema"]) for t in tools]
    return Request(Prompt(instructions, tuple(declared), schema), messages)


def _read_chat(body):
    messages = [
        ChatMessage(
            message["role"],
            _text(message["content"]),
            tuple(ToolCall(call["id"], **call["function"]) for call in message.get("tool_calls", ())),
        )
        for message in body["messages"]
    ]
    instructions = messages.pop(0).text if messages[0].role == "system" else ""
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    return _request(instructions, [tool["function"] for tool in body.get("tools", ())], schema, messages)


def _read_responses(body):
    messages = []
    for item in body["input"]:
        if item.get("type") == "function_call":
            messages.append(ChatMessage("assistant", "", (ToolCall(item["call_id"], item["name"], item["arguments"]),)))
        elif item.get("type") == "function_call_output":
            messages.append(ChatMessage("tool", item["output"]))
        elif "role" in item:
            messages.append(ChatMessage(item["role"], _text(item["content"])))
    schema = body.get("text", {}).get("format", {}).get("schema")
    return _request(body.get("instructions", ""), body.get("tools", ()), schema, messages)


def _read_anthropic(body):
    messages = []
    for message in body["messages"]:
        blocks = message["content"]
        messages += [ChatMessage("tool", _text(b.get("content"))) for b in blocks if b["type"] == "tool_result"]
        calls = tuple(ToolCall(b["id"], b["name"], json.dumps(b["input"])) for b in blocks if b["type"] == "tool_use")
        if calls or _text(blocks):
            messages.append(ChatMessage(message["role"], _text(blocks), calls))
    tools = () if body.get("tool_choice") == {"type": "none"} else body.get("tools", ())
    schema = body.get("output_config", {}).get("format", {}).get("schema")
    return _request(_text(body.get("system")), tools, schema, messages)


def _write_chat(reply, body):
    from openai.types.chat import ChatCompletion, ChatCompletionChunk

    calls = [(call.name, call.arguments, f"call_{next(_NUMBERS)}") for call in reply.calls]
    usage = {"prompt_tokens": reply.usage.input_tokens, "completion_tokens": 10}
    usage["total_tokens"] = sum(usage.values())
    usage["prompt_tokens_details"] = {"cached_tokens": reply.usage.cached_tokens}
    whole = _checked(ChatCompletion, completion(reply.text or None, *calls, usage=usage))
    if not body.get("stream"):
        return whole
    choice = whole["choices"][0]
    entries = [entry | {"index": index} for index, entry in enumerate(choice["message"].get("tool_calls", ()))]
    chunks = [chunk(content=reply.text[:3]), chunk(content=reply.text[3:])]
    chunks += [chunk(choice["finish_reason"], tool_calls=entries), {"choices": [], "usage": usage}]
    common = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return event_stream(*(_checked(ChatCompletionChunk, common | each) for each in chunks))


def _write_responses(reply, body):
    from openai.types.responses import Response, ResponseStreamEvent

    words = [responses.said(reply.text, "commentary" if reply.calls else "final_answer")] if reply.text else []
    calls = [responses.called(call.name, call.arguments) for call in reply.calls]
    whole = responses.response(responses.reasoning(), *words, *calls)
    details = {"cached_tokens": reply.usage.cached_tokens, "cache_write_tokens": 0}
    tokens = reply.usage.input_tokens
    whole["usage"] |= {"input_tokens": tokens, "input_tokens_details": details, "total_tokens": tokens + 10}
    if not body.get("stream"):
        return _checked(Response, whole)
    events = responses.response_events(whole)
    return event_stream(*(_checked(ResponseStreamEvent, event) for event in events), done=False)


def _write_anthropic(reply, body):
    from anthropic.types import Message, RawMessageStreamEvent

    uses = [
        {"type": "tool_use", "id": f"toolu_{next(_NUMBERS)}", "name": call.name, "input": call.parsed()}
        for call in reply.calls
    ]
    signed = claude.binding(lambda _: claude.message(*filter(None, [reply.text]), *uses))(body)
    if not isinstance(signed, dict):  # The refusal of a signature.
        return signed
    whole = {"id": "m", "type": "message", "role": "assistant", "model": "m"} | signed
    if not body.get("stream"):
        return _checked(Message, whole)
    events = [{"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(whole["content"]):
        field, kind = _DELTAS[block["type"]]
        is_input = field == "input"
        delta = {"partial_json": json.dumps(block[field])} if is_input else {field: block[field]}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | {field: {} if is_input else ""}},
            {"type": "content_block_delta", "index": index, "delta": {"type": kind, **delta}},
            {"type": "content_block_stop", "index": index},
        ]
    events.append({"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]})
    events.append({"type": "message_stop"})
    return event_stream(*(_checked(RawMessageStreamEvent, event) for event in events), done=False)


def _checked(kind, value):
    _adapter(kind).validate_python(value)
    return value


_adapter = cache(pydantic.TypeAdapter)
_FORMATS = {
    "chat": (_read_chat, _write_chat),
    "responses": (_read_responses, _write_responses),
    "anthropic": (_read_anthropic, _write_anthropic),
}
