"""The record of a conversation that was played elsewhere."""

from scrimmage.core.events import Event, Message
from scrimmage.core.usage import Usage
from scrimmage.harness.record import Record, Summary
from scrimmage.harness.task import TaskId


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
