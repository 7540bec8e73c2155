"""A chat log as another program would write it."""

import json
from pathlib import Path


def calling(name, tool):
    return {"role": "assistant", "name": name, "content": None, "tool_calls": [{"id": "1", "function": {"name": tool}}]}


CHAT = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": [{"type": "text", "text": "Refund W123 \x1b[2J \ud83d"}]},
    calling("boss", "transfer_to_shop"),
    {"role": "tool", "tool_call_id": "1", "content": "Transferred"},
    calling("shop", "refund"),
    {"role": "tool", "tool_call_id": "1", "content": "ok"},
    {"role": "assistant", "name": "shop", "content": "W123 is refunded: $45.20."},
    {"role": "assistant", "name": "boss", "content": "W123 is refunded: $54.20 \x9b."},
]


def write(name, *values):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(map(json.dumps, values)))
    return name
