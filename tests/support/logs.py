"""A chat log as another program would write it."""

import json
from pathlib import Path

from scrimmage.core.events import Message, ToolResult
from scrimmage.importers.files import read_logs

SAMPLES = Path(__file__).parents[1] / "importers/samples"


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


def user(text, **more):
    return {"role": "user", "content": text, **more}


def assistant(text, **more):
    return {"role": "assistant", "content": text, **more}


def used(tool, arguments, result, call_id="1"):
    """A call and its result."""
    call = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return assistant(None, tool_calls=[call]), {"role": "tool", "tool_call_id": call_id, "content": result}


def transcripts(path):
    """Each conversation in the log as lines."""
    return [[line for event in record.events for line in _lines(event)] for record in read_logs(Path(path))]


def _lines(event):
    if isinstance(event, ToolResult):
        yield f"{event.tool} {'failed' if event.failed else 'gave'} {event.text}"
    elif isinstance(event, Message) and event.agent != "system":
        yield from [f"{event.agent}: {event.text}"] if event.text else []
        yield from (f"{event.agent} calls {call.name} {call.parsed()}" for call in event.calls)


def write(name, *values):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(map(json.dumps, values)))
    return name
