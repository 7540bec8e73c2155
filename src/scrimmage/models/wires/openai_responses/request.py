"""Writing a request to the Responses API."""

from collections.abc import Set

import msgspec

from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Request
from scrimmage.core.prompt import Prompt
from scrimmage.models.quirks import Quirk
from scrimmage.models.wires.base import CallIds, Json, Wire, instructions_with_schema, sendable_arguments, sendable_name
from scrimmage.models.wires.openai_responses.reply import spoken_text

CHAT_ONLY_SETTINGS = frozenset(
    ("seed", "stop", "n", "frequency_penalty", "presence_penalty", "logit_bias", "logprobs", "prediction", "modalities")
) | {"audio", "web_search_options", "data_sources"}
"""Settings of Chat Completions that this format has no place for."""

_RENAMED = {"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens"}
_NESTED = {"reasoning_effort": ("reasoning", "effort"), "verbosity": ("text", "verbosity")}
_ENCRYPTED_REASONING = "reasoning.encrypted_content"


def write_request(
    wire: Wire, request: Request, quirks: frozenset[Quirk], unreadable: Set[str], *, stream: bool
) -> Json:
    prompt = request.prompt
    body: Json = {"model": wire.model, "store": False, **_translated(wire.settings_for(request, quirks))}
    if Quirk.NO_ENCRYPTED_REASONING not in quirks:
        body["include"] = list(dict.fromkeys([*body.get("include", ()), _ENCRYPTED_REASONING]))
    if stream:
        body["stream"] = True
    if prompt.tools:
        body["tools"] = prompt.encoded("responses", _tools)
    else:  # One model serves agents with and without tools.
        body.pop("tool_choice", None)
        body.pop("parallel_tool_calls", None)
    instructions = prompt.instructions
    if prompt.output_schema:
        in_words_only = Quirk.NO_RESPONSE_FORMAT in quirks or (prompt.tools and Quirk.SCHEMA_BLOCKS_TOOLS in quirks)
        if in_words_only or Quirk.SCHEMA_UNREAD in quirks:
            instructions = instructions_with_schema(prompt)
        if not in_words_only:
            schema = {"type": "json_schema", "name": "answer", "schema": prompt.output_schema, "strict": False}
            body["text"] = body.get("text", {}) | {"format": schema}
    if instructions:
        body["instructions"] = instructions
    body["input"] = _input(request.messages, wire.origin, unreadable)
    return body


def own_items(message: ChatMessage, origin: str) -> list[Json]:
    """The output items of a reply, if this model wrote it for the agent that is now asking."""
    opaque = message.private.opaque if message.private and message.origin == origin else None
    return opaque["items"] if opaque else []


def _translated(settings: Json) -> Json:
    """Settings may be written as for Chat Completions, so that they hold whichever format is in use."""
    body = {_RENAMED.get(name, name): value for name, value in settings.items()}
    for name, (group, key) in _NESTED.items():
        if name in body:
            body[group] = body.get(group, {}) | {key: body.pop(name)}
    if answer := body.pop("response_format", None):
        body["text"] = body.get("text", {}) | {"format": _flattened(answer, "json_schema")}
    if "tool_choice" in body:
        body["tool_choice"] = _flattened(body["tool_choice"], "function")
    return body


def _flattened(value: object, inner: str) -> object:
    if isinstance(value, dict) and isinstance(value.get(inner), dict):
        return {"type": inner, **value[inner]}
    return value


def _tools(prompt: Prompt) -> msgspec.Raw:
    # Left to itself, this format makes a tool strict, and so its optional arguments required.
    tools = [{"type": "function", **msgspec.structs.asdict(tool), "strict": False} for tool in prompt.tools]
    return msgspec.Raw(msgspec.json.encode(tools))


def _input(history: list[ChatMessage], origin: str, unreadable: Set[str]) -> list[Json]:
    items: list[Json] = []
    ids = CallIds(origin)
    for message in history:
        if message.role == "tool":
            items.append({"type": "function_call_output", "call_id": ids[message.call_id], "output": message.text})
        elif message.role == "user":
            items.append({"role": "user", "content": _with_images(message) if message.images else message.text})
        else:
            items += _assistant(message, own_items(message, origin), ids, unreadable)
    return items


def _with_images(message: ChatMessage) -> list[Json]:
    text = [{"type": "input_text", "text": message.text}] if message.text else []
    return [*text, *({"type": "input_image", "image_url": image.url, "detail": "auto"} for image in message.images)]


def _assistant(message: ChatMessage, own: list[Json], ids: CallIds, unreadable: Set[str]) -> list[Json]:
    calls = [
        {
            "type": "function_call",
            "call_id": ids.add(call, message),
            "name": sendable_name(call.name),
            "arguments": sendable_arguments(call),
        }
        for call in message.calls
    ]
    if not own:
        return [{"role": "assistant", "content": message.text}, *calls] if message.text else calls
    unsent = {(call.opaque or {}).get("item", call.id): item for call, item in zip(message.calls, calls, strict=True)}
    return _in_order(own, message.text, unsent, unreadable)


def _in_order(own: list[Json], text: str, calls: dict[int | str, Json], unreadable: Set[str]) -> list[Json]:
    """A reply's items as they came, less the calls that the history has lost, and with the text that it now has.

    The server pairs reasoning with the items after it, by id, and refuses either without the other.
    """
    texts = {position: item["text"] for position, item in enumerate(own) if item["type"] == "message"}
    items: list[Json] = []
    if text != spoken_text(own):
        items = [] if texts or not text else [{"role": "assistant", "content": text}]
        texts = {max(texts): text} if texts and text else {}
    reasoning: list[Json] = []
    paired = True
    for position, item in enumerate(own):
        if item["type"] == "reasoning":
            reasoning.append(item)
            continue
        kept = position in texts or position in calls
        if reasoning:
            paired = kept and all(_can_return(each, unreadable) for each in reasoning)
            items += reasoning if paired else ()
            reasoning = []
        item_id = item.get("id") if paired else None
        if position in texts:
            items.append(_message(texts[position], item.get("phase"), item_id))
        elif kept:
            items.append(calls.pop(position) | ({"id": item_id} if item_id else {}))
    return [*items, *calls.values()]


def _can_return(reasoning: Json, unreadable: Set[str]) -> bool:
    """With only an id, the server would look for an item that it never stored."""
    return bool(reasoning.get("encrypted_content") or reasoning.get("content")) and reasoning["id"] not in unreadable


def _message(text: str, phase: str | None, item_id: str | None) -> Json:
    item: Json = {"role": "assistant", "content": text}
    if item_id:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item |= {"type": "message", "id": item_id, "status": "completed", "content": content}
    return item | {"phase": phase} if phase else item
