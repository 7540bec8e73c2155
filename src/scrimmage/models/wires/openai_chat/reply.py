"""Reading a chat completion."""

import json
from contextlib import suppress
from typing import Any

from scrimmage.core.finish import CUT, DISCARDED, FILTERED, REFUSED
from scrimmage.core.messages import Private, ToolCall, encodable
from scrimmage.core.model import Reply, Request
from scrimmage.core.usage import UNREPORTED, Usage
from scrimmage.models.faults import Fault
from scrimmage.models.wires.base import Json, count
from scrimmage.models.wires.openai_chat.markup import may_hold_calls, split_calls, split_thinking

CALL_FIELDS = ("id", "index", "type", "function", "name", "arguments")
OPAQUE_FIELDS = ("reasoning_details", "extra_content", "thinking_blocks", "reasoning_items")
CAME_IN = "reasoning_came_in"
"""Among a reply's opaque fields: the field of its reasoning, or `chunk` or `tags` for a place in the content."""
_FINISHES = {
    **dict.fromkeys(("max_tokens", "model_length", "max_output_tokens", "model_context_window_exceeded"), CUT),
    **dict.fromkeys(("safety", "recitation", "prohibited_content", "blocklist", "spii", "sensitive"), FILTERED),
    **dict.fromkeys(("refusal", "content_filtered", "guardrail_intervened"), FILTERED),
    **dict.fromkeys(("schema_enforcement_failed", "malformed_function_call"), DISCARDED),
}
_SERVER_GAVE_UP = ("error", "abort", "insufficient_system_resource", "network_error")


def read_reply(body: Json, request: Request, origin: str) -> Reply:
    choice = (body.get("choices") or [{}])[0]
    usage = _usage(usage_field(body), billed=origin.startswith("openrouter@"))
    finish = str(choice.get("finish_reason") or "stop").lower().partition(":")[0]
    finish = _FINISHES.get(finish, finish)
    if error := body.get("error") or choice.get("error") or (body if body.get("object") == "error" else None):
        raise Fault.from_error_field(error, usage)
    message = choice.get("message") or choice.get("delta") or ({} if finish in (CUT, FILTERED, DISCARDED) else None)
    if finish in _SERVER_GAVE_UP or not isinstance(message, dict):
        raise Fault(0, "the server gave up mid-reply" if message else "the reply holds no message", usage=usage)
    text, reasoning, came_in = text_and_reasoning(message)
    thought, text = split_thinking(text)
    entries = message.get("tool_calls") or ([{"function": old}] if (old := message.get("function_call")) else [])
    if not entries and may_hold_calls(text) and (tools := _tools_known_from(request)):
        text, entries = split_calls(text, tools)
    opaque = {field: message[field] for field in OPAQUE_FIELDS if message.get(field)}
    if (reasoning or thought) and not opaque.keys() - {"extra_content"}:  # The other fields hold it already.
        opaque[CAME_IN] = (message.get(CAME_IN) or came_in) if reasoning else "tags"
    reasoning = reasoning or thought
    return Reply(
        text=text or message.get("refusal") or "",
        calls=_calls([entries] if isinstance(entries, dict) else entries, request, cut=finish == CUT),
        usage=usage,
        private=Private(reasoning, opaque or None) if reasoning or opaque else None,
        origin=origin,
        finish=REFUSED if message.get("refusal") and finish != FILTERED else finish,
    )


def _tools_known_from(request: Request) -> dict[str, Json]:
    """A model that is offered none, as for a last answer, may go on calling those in its history."""
    offered = {tool.name: tool.parameters for tool in request.prompt.tools}
    return offered or {call.name: {} for message in request.messages for call in message.calls}


def usage_field(body: Json) -> Any:
    choice = (body.get("choices") or [{}])[0]
    return body.get("usage") or (body.get("x_groq") or {}).get("usage") or choice.get("usage")


def text_and_reasoning(message: Json) -> tuple[str, str, str]:
    """The text, the reasoning, and where the reasoning was."""
    came_in = "reasoning_content" if message.get("reasoning_content") else "reasoning"
    reasoning = message.get(came_in)
    reasoning = reasoning if isinstance(reasoning, str) else ""
    content = message.get("content")
    if isinstance(content, list):
        thinking = [part.get("thinking") for part in content if isinstance(part, dict)]
        if in_chunks := "".join(map(_text_of, thinking)):
            reasoning, came_in = reasoning + in_chunks, "chunk"
    return _text_of(content), reasoning, came_in


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(map(_text_of, content))
    if isinstance(content, dict):
        return _text_of(content.get("text")) if content.get("type", "text") in ("text", "output_text") else ""
    return "" if content is None else str(content)


def _calls(entries: list[Json], request: Request, *, cut: bool) -> tuple[ToolCall, ...]:
    calls: list[ToolCall] = []
    for entry in entries:
        function = entry.get("function") or entry
        opaque = {key: value for key, value in entry.items() if key not in CALL_FIELDS and value is not None}
        call = ToolCall(
            id=str(entry.get("id") or ""),
            name=_name(str(function.get("name") or ""), request),
            arguments=_arguments(function.get("arguments"), cut=cut and entry is entries[-1]),
            opaque=opaque or None,
        )
        if not (call.id and call in calls):  # The same id, name and arguments again is an echo, not a second call.
            calls.append(call)
    return tuple(calls)


def _name(written: str, request: Request) -> str:
    bare = written.partition("<|")[0].strip().removeprefix("functions.")
    return bare if bare != written and bare in request.tool_names else written


def _arguments(written: Any, *, cut: bool) -> str:
    """Only the encoding is put right. Arguments that are not whole stay as they are, and the tool does not run."""
    if written is None or (isinstance(written, str) and written.strip() in ("", "null")):
        return "" if cut else "{}"
    if not isinstance(written, str):
        return json.dumps(written, ensure_ascii=False)
    if written.startswith('"'):
        with suppress(ValueError):
            return encodable(json.loads(written))
    return written


def _usage(reported: Any, *, billed: bool) -> Usage:
    if not isinstance(reported, dict):
        return UNREPORTED
    details = reported.get("prompt_tokens_details") or reported.get("input_tokens_details")
    fields = reported | {k: v for k, v in details.items() if v} if isinstance(details, dict) else reported

    def first(*names: str) -> int | None:
        for name in names:
            if name in fields and (number := count(fields[name])) is not None:
                return number
        return None

    inputs, outputs = first("prompt_tokens", "input_tokens"), first("completion_tokens", "output_tokens")
    cached = first("cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens") or 0
    written = first("cache_write_tokens", "cache_creation_input_tokens") or 0
    if not inputs and not cached:  # No request is free of input: zeros mean that the server does not count.
        return UNREPORTED
    inputs, stated_total = inputs or 0, first("total_tokens") or 0
    if cached + written > inputs or stated_total == inputs + cached + written + (outputs or 0):
        inputs += cached + written  # This gateway reports the cache on top of the input.
    if stated_total > inputs + (outputs or 0):
        outputs = stated_total - inputs  # Gemini leaves reasoning, which is billed, out of the output.
    cost = fields.get("cost") if billed and not fields.get("is_byok") else None
    return Usage(
        model_calls=1,
        input_tokens=inputs,
        cached_tokens=cached,
        cache_write_tokens=written,
        output_tokens=outputs,
        cost=float(cost) if isinstance(cost, int | float) else None,
    )
