"""Reading a reply of the Responses API."""

import json
from typing import Any

from scrimmage.core.finish import CUT, FILTERED, REFUSED
from scrimmage.core.messages import Private, ToolCall
from scrimmage.core.model import Reply
from scrimmage.core.usage import UNREPORTED, Usage
from scrimmage.models.faults import Fault
from scrimmage.models.wires.base import Json, count

_FILTER_CODES = ("content_filter", "invalid_prompt", "bio_policy", "misalignment_policy_violation")
_RETRYABLE = {"server_error": 500, "rate_limit_exceeded": 429}


def read_reply(body: Json, origin: str) -> Reply:
    usage, status = _usage(body.get("usage")), body.get("status") or "completed"
    if error := body.get("error"):
        if isinstance(error, dict) and error.get("code") in _FILTER_CODES:
            return Reply(usage=usage, origin=origin, finish=FILTERED)
        raise fault_of(error, usage)
    if status not in ("completed", "incomplete"):
        raise Fault(0, f"the response is {status}", usage=usage)
    output = [item for item in body["output"] if item["type"] in ("reasoning", "message", "function_call")]
    items = [_to_store(item) for item in output]
    finish = _finish(body, output)
    # Reasoning and phases are what the server wants back. Without them, the text and the calls say it all.
    wanted_back = any(item["type"] == "reasoning" or "phase" in item for item in items)
    calls = [
        ToolCall(
            id=str(item.get("call_id") or ""),
            name=str(item.get("name") or ""),
            arguments=_arguments(item, cut=finish == CUT and item is output[-1]),
            opaque={"item": position} if wanted_back else None,
        )
        for position, item in enumerate(output)
        if item["type"] == "function_call"
    ]
    return Reply(
        text=spoken_text(items),
        calls=tuple(calls),
        usage=usage,
        private=Private(_readable_reasoning(items), {"items": items}) if wanted_back else None,
        origin=origin,
        finish=finish,
    )


def spoken_text(items: list[Json]) -> str:
    """Commentary is what the model says as it works. Where an answer follows, only that is the reply."""
    messages = [item for item in items if item["type"] == "message" and item["text"]]
    answers = [item for item in messages if item.get("phase") != "commentary"]
    return "\n\n".join([item["text"] for item in answers or messages])


def fault_of(error: Any, usage: Usage | None = None) -> Fault:
    """An error inside a 200 has a code in place of a status. All but a few are about the request."""
    fault = Fault.from_error_field(error, usage)
    code = str(error.get("code")) if isinstance(error, dict) else ""
    if not fault.status and (code in _RETRYABLE or "image" in code or code.startswith("invalid_")):
        fault.status = _RETRYABLE.get(code, 400)
    return fault


def _finish(body: Json, output: list[Json]) -> str:
    if body.get("status") == "incomplete":
        return FILTERED if (body.get("incomplete_details") or {}).get("reason") in _FILTER_CODES else CUT
    for item in output:
        if item["type"] == "message" and any(part["type"] == "refusal" for part in item["content"]):
            return REFUSED
    return "stop"


def _to_store(item: Json) -> Json:
    if item["type"] == "reasoning":
        body = {key: item[key] for key in ("content", "encrypted_content") if item.get(key)}
        return {"type": "reasoning", "id": item.get("id") or "", "summary": item.get("summary") or [], **body}
    stored = {key: item[key] for key in ("type", "id", "phase") if item.get(key)}
    if item["type"] == "message":
        stored["text"] = "".join([part.get("text") or part.get("refusal") or "" for part in item["content"]])
    return stored


def _readable_reasoning(items: list[Json]) -> str:
    parts = [part for item in items if item["type"] == "reasoning" for part in item.get("content") or item["summary"]]
    return "\n\n".join([part["text"] for part in parts])


def _arguments(call: Json, *, cut: bool) -> str:
    """Arguments that are not whole stay as they are, and the tool does not run."""
    written = call.get("arguments")
    if not written:
        return "" if cut else "{}"
    return written if isinstance(written, str) else json.dumps(written, ensure_ascii=False)


def _usage(reported: Any) -> Usage:
    if not isinstance(reported, dict) or not (inputs := count(reported.get("input_tokens"))):
        return UNREPORTED
    details = reported.get("input_tokens_details") or {}
    return Usage(
        model_calls=1,
        input_tokens=inputs,
        cached_tokens=count(details.get("cached_tokens")) or 0,
        cache_write_tokens=count(details.get("cache_write_tokens")) or 0,
        output_tokens=count(reported.get("output_tokens")),
    )
