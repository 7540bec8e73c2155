"""Replies of OpenAI's Responses API, and the rules that it holds requests to."""

import itertools
import json

_NUMBERS = itertools.count()


def reasoning(encrypted="sealed", summary=""):
    parts = [{"type": "summary_text", "text": summary}] if summary else []
    return {"type": "reasoning", "id": f"rs_{next(_NUMBERS)}", "summary": parts, "encrypted_content": encrypted}


def said(text, phase=None):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    item = {"type": "message", "id": f"msg_{next(_NUMBERS)}", "role": "assistant", "status": "completed"}
    return item | {"content": content} | ({"phase": phase} if phase else {})


def called(name, arguments):
    number, written = next(_NUMBERS), arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {
        "type": "function_call",
        "id": f"fc_{number}",
        "call_id": f"call_{number}",
        "name": name,
        "arguments": written,
    }


def response(*items, incomplete=None, **fields):
    """Each item's id starts with that of the reasoning before it, so that `check_responses` needs no memory."""
    thought = ""
    for item in items:
        if item["type"] == "reasoning":
            thought = item["id"]
        elif thought and ":" not in item["id"]:
            item["id"] += f":{thought}"
    usage = {
        "input_tokens": 100,
        "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30},
        "output_tokens": 10,
        "output_tokens_details": {"reasoning_tokens": 4},
        "total_tokens": 110,
    }
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "status": "incomplete" if incomplete else "completed",
        "incomplete_details": {"reason": incomplete} if incomplete else None,
        "error": None,
        "output": list(items),
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": usage,
    } | fields


def response_events(whole):
    """The events in which a response is streamed."""
    events = [{"type": "response.created", "response": whole | {"status": "in_progress", "output": [], "usage": None}}]
    for index, item in enumerate(whole["output"]):
        at = {"output_index": index}
        opening = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"])
        events.append(
            {"type": "response.output_item.added", "item": item | (opening or {"encrypted_content": "s"}), **at}
        )
        if item["type"] == "function_call":
            delta = {"delta": item["arguments"], "item_id": item["id"], **at}
            events.append({"type": "response.function_call_arguments.delta", **delta})
        elif item["type"] == "message" and (text := item["content"][0].get("text")):
            part = {
                "type": "response.output_text.delta",
                "item_id": item["id"],
                "content_index": 0,
                "logprobs": [],
                **at,
            }
            events += [part | {"delta": text[:3]}, part | {"delta": text[3:]}]
        events.append({"type": "response.output_item.done", "item": item, **at})
    events.append({"type": f"response.{whole['status']}", "response": whole})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def check_responses(body):
    items, owed, seen = body["input"], [], set()
    for item, following in zip(items, [*items[1:], {}], strict=True):
        kind = item.get("type", "message")
        if item.get("id"):
            assert item["id"] not in seen, "a repeated item"
            seen.add(item["id"])
            needed = item["id"].partition(":")[2]
            assert not needed or needed in seen, "an item without its reasoning"
        if kind == "reasoning":
            assert item.get("encrypted_content") or item.get("content"), "reasoning that was not stored"
            is_followed = (
                following.get("type") in ("reasoning", "function_call") or following.get("role") == "assistant"
            )
            assert is_followed, "reasoning that nothing follows"
        elif kind == "function_call":
            assert 0 < len(item["call_id"]) <= 64 and item["call_id"] not in seen, "a repeated id"
            assert isinstance(json.loads(item["arguments"]), dict)
            seen.add(item["call_id"])
            owed.append(item["call_id"])
        elif kind == "function_call_output":
            assert owed and item["call_id"] == owed.pop(0), "a result without its call"
        else:
            assert item["content"], "an empty message"
            assert item["role"] == "assistant" or not owed, "a call without its result"
    assert items and not owed
    names = [tool["name"] for tool in body.get("tools", ())]
    assert len(set(names)) == len(names)
