"""A conversation's events as the steps that a task records, and the calls that a rerun should repeat."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from scrimmage.core.addresses import SYSTEM, USER
from scrimmage.core.events import Event, Message, ToolResult
from scrimmage.core.messages import ToolCall
from scrimmage.harness.recording import Step
from scrimmage.harness.users import STOP
from scrimmage.harness.wording import is_lookup

MAX_QUOTED_WORDS = 6
"""A name or an address is copied from the conversation. Anything longer is the model's own wording."""
_PROSE_NAME = re.compile(
    r"(?:^|_)(?:query|q|question|search|keywords?|summary|thoughts?|reasoning|explanation|message|notes?|comments?"
    r"|description|details|body|text|content|subject|prompt|expression|sql|reply|answer)$",
    re.IGNORECASE,
)
_ID = re.compile(r"[\w#@.\[\]-]*\d[\w#@.\[\]-]*")


def steps_of(events: Sequence[Event]) -> list[Step]:
    """Handoffs, and what agents told each other, are left out: they belong to one architecture."""
    steps: list[Step] = []
    calls: dict[str, ToolCall] = {}
    heard, rules = [], []
    for event in events:
        if isinstance(event, Message):
            calls |= {call.id: call for call in event.calls}
            text = event.text.replace("\0", "").strip()
            if event.sender == SYSTEM:
                rules.append(text)
            elif event.sender == USER and event.audience and (text := text.replace(STOP, "").strip()):
                steps.append(Step(user=text))
                heard.append(text)
            elif text and event.to_user and heard:
                steps.append(Step(assistant=text))
        elif isinstance(event, ToolResult) and not event.routing and event.tool and event.call_id in calls and heard:
            arguments = calls[event.call_id].parsed() or {}
            free = tuple(name for name, value in arguments.items() if _is_free(name, value, heard, rules))
            steps.append(
                Step(tool=event.tool, arguments=arguments, free_text=free, result=event.text, failed=event.failed)
            )
            heard.append(event.text)
    return steps


def expected_calls(steps: Sequence[Step]) -> Iterator[dict[str, Any]]:
    """Those that succeeded. A lookup is expected once, and any other call as often as it was made."""
    lookups = set()
    for step in steps:
        is_scratchpad = step.free_text and not step.fixed_arguments and not step.result
        if step.tool and not step.failed and not (is_scratchpad and is_lookup(step.tool)):
            call = {"name": step.tool, "arguments": step.fixed_arguments}
            if is_lookup(step.tool):
                if (key := json.dumps(call, sort_keys=True)) in lookups:
                    continue
                lookups.add(key)
            yield call


def _is_free(name: str, value: Any, heard: list[str], rules: list[str]) -> bool:
    """Whether the model worded it, so that a rerun would not."""
    if isinstance(value, dict):
        return any(_is_free(key, item, heard, rules) for key, item in value.items())
    if isinstance(value, list):
        return any(_is_free(name, item, heard, rules) for item in value)
    if not isinstance(value, str) or not value:
        return False
    words = len(value.split())
    if _PROSE_NAME.search(name):
        return not (_ID.fullmatch(value) and _occurs(value, heard))
    if words == 1 and (value.isascii() or _ID.fullmatch(value)):
        return False
    # A reason is retold, unless it is one of those that the instructions list.
    return words > MAX_QUOTED_WORDS or not _occurs(value, rules if "reason" in name.lower() else heard + rules)


def _occurs(value: str, texts: list[str]) -> bool:
    return any(value.casefold() in text.casefold() for text in texts)
