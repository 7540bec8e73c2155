"""What Anthropic's server keeps between requests: the signatures of thinking, and the prompt cache."""

import hashlib
import json

from tests.support.server import failure

STALE = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


def message(*blocks, stop=None, usage=None):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    stop = stop or ("tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn")
    return {"content": content, "stop_reason": stop, "usage": usage or {"input_tokens": 900, "output_tokens": 9}}


def binding(respond):
    """Adds thinking, signed over the request, to each message, and refuses any that comes back after another prefix."""

    def claude(body):
        for position, earlier in enumerate(body["messages"]):
            signatures = {block["signature"] for block in earlier["content"] if block["type"] == "thinking"}
            if signatures - {_signature(body, position)}:
                return failure(400, STALE, type="invalid_request_error")
        reply = respond(body)
        thinking = {"type": "thinking", "thinking": "", "signature": _signature(body, len(body["messages"]))}
        return reply | {"content": [thinking, *reply["content"]]}

    return claude


class PromptCache:
    """An entry is written at each mark, and found from a mark up to 20 blocks later. It reads either format."""

    def __init__(self):
        self._entries = set()

    def read_and_write(self, body):
        """How many of the request's characters were read, and how many it has."""
        blocks = [*body.get("tools", ()), *body.get("system", ())]
        for entry in body["messages"]:
            blocks += entry["content"] if isinstance(entry["content"], list) else [entry]
        texts = [json.dumps(_unmarked(block)) for block in blocks]
        prefixes = ["".join(texts[: end + 1]) for end in range(len(texts))]
        marks = [position for position, block in enumerate(blocks) if "cache_control" in block]
        found = {prefix for mark in marks for prefix in prefixes[max(0, mark - 19) : mark + 1]} & self._entries
        self._entries.update(prefixes[mark] for mark in marks)
        return max(map(len, found), default=0), len(prefixes[-1])


def _signature(body, upto):
    prefix = _unmarked([body.get("system"), body.get("tools"), body["messages"][:upto]])
    return hashlib.sha256(json.dumps(prefix).encode()).hexdigest()


def _unmarked(value):
    if isinstance(value, dict):
        return {key: _unmarked(item) for key, item in value.items() if key != "cache_control"}
    return list(map(_unmarked, value)) if isinstance(value, list) else value
