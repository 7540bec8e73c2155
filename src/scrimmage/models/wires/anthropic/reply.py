"""Reading a message."""

import json
from typing import Any

from scrimmage.core import finish
from scrimmage.core.messages import Private, ToolCall
from scrimmage.core.model import Reply
from scrimmage.core.usage import UNREPORTED, Usage
from scrimmage.models.faults import Fault
from scrimmage.models.wires.base import Json, count

_FINISHES = {
    "max_tokens": finish.CUT,
    "model_context_window_exceeded": finish.CUT,
    "refusal": finish.REFUSED,
    "schema_enforcement_failed": finish.DISCARDED,
}


def read_reply(body: Json, origin: str) -> Reply:
    usage = _usage(body.get("usage"))
    if body.get("error"):
        raise Fault.from_error_field(body["error"], usage)
    stop = body.get("stop_reason") or "end_turn"
    stop = _FINISHES.get(stop, stop)
    # Here a refusal is a classifier's, and what came before it is half of an answer, not the model's words of refusal.
    blocks = [] if stop == finish.REFUSED else body["content"]
    # The server closes the braces of a call that was cut short, so its input only looks whole.
    unfinished = blocks[-1] if blocks and stop == finish.CUT else None
    calls = [
        ToolCall(block.get("id") or "", block["name"], "" if block is unfinished else _arguments(block))
        for block in blocks
        if block["type"] == "tool_use"
    ]
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=tuple(calls),
        usage=usage,
        private=_private(blocks),
        origin=origin,
        finish=stop,
    )


def _private(blocks: list[Json]) -> Private | None:
    """The thinking, and where it stood: `order` has each block's type, or for text, its length."""
    thinking = [block for block in blocks if block["type"] in ("thinking", "redacted_thinking")]
    if not thinking:
        return None
    order = [len(block["text"]) if block["type"] == "text" else block["type"] for block in blocks]
    return Private("".join(block.get("thinking", "") for block in thinking), {"thinking": thinking, "order": order})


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
