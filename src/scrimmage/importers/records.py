"""What importers share: the parts of a chat message, and the record of a conversation that was played elsewhere."""

import json
from typing import Any

import msgspec

from scrimmage.core.events import Event, Message
from scrimmage.core.usage import Usage
from scrimmage.harness.record import Record, Summary
from scrimmage.harness.task import TaskId


class ChatFunction(msgspec.Struct):
    name: str
    arguments: Any = None


def content_text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(str(part.get("text") or "" if isinstance(part, dict) else part) for part in content)
    return "" if content is None else content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def record_of(events: list[Event], team: str, task: TaskId, score: float | None, trial: int = 0) -> Record:
    """Each message of an agent's stands for a model call, whose tokens are unknown."""
    calls = sum(isinstance(event, Message) and not event.sender.startswith("@") for event in events)
    usage = Usage(model_calls=calls, input_tokens=None, output_tokens=None)
    score = score if score is not None and 0 <= score <= 1 else None
    reason = "recorded_failure" if score is not None and score < 1 else ""
    summary = Summary(
        team=team, distractors=0, task=task, trial=trial, status="ok", score=score, reason=reason, usage=usage
    )
    return Record(summary, events, {})
