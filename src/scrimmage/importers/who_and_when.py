"""Who&When's failed runs. Step n of a run's history is event n."""

from pathlib import Path
from typing import Any

import msgspec

from scrimmage.core.addresses import SYSTEM, USER, address_of
from scrimmage.core.events import Event, Message, Note
from scrimmage.core.messages import encodable
from scrimmage.harness.record import Record
from scrimmage.importers.records import record_of

TEAM = "team"
LABEL = "label"
"""The kind of note that holds people's blame. No rule or judge reads it."""
QUESTION = "question"


class _Step(msgspec.Struct):
    role: str
    content: str | None = None
    name: str | None = None


class _FailedRun(msgspec.Struct):
    history: list[_Step]
    question: str = ""
    mistake_agent: str | None = None
    mistake_step: int | str | None = None
    mistake_reason: str | None = None


def is_run(value: dict[str, Any]) -> bool:
    """Chat logs have a `history` too. Only here does it come with a benchmark's question or a label."""
    match value.get("history"):
        case None:
            return False
        case list(steps) if not all(isinstance(step, dict) and _is_step(step) for step in steps):
            return False
        case list(steps) if any(str(step["role"]).endswith(")") for step in steps):
            return True
    return not value.keys().isdisjoint(("mistake_agent", "question_ID", "ground_truth"))


def _is_step(step: dict[str, Any]) -> bool:
    return "role" in step and step.keys() <= set(_Step.__struct_fields__) and not isinstance(step.get("content"), list)


def read_run(path: Path, data: dict[str, Any]) -> Record:
    run = msgspec.convert(data, _FailedRun)
    events: list[Event] = []
    asker = TEAM
    for step in run.history:
        speaker, _, aside = (step.name or step.role).removesuffix(")").partition(" (")
        sender = USER if speaker == "human" else address_of(speaker, TEAM)
        if aside.startswith("-> "):
            audience, asker = address_of(aside.removeprefix("-> "), TEAM), sender
        else:
            audience = sender if aside == "thought" else asker
        is_last = step is run.history[-1] and sender != USER
        events.append(Message(sender=sender, audience=(audience, USER)[: 1 + is_last], text=step.content or ""))
    events.append(Note(sender=SYSTEM, kind=QUESTION, data={"text": run.question}))
    if run.mistake_agent:
        blame = {"agent": run.mistake_agent, "step": run.mistake_step, "reason": run.mistake_reason}
        events.append(Note(sender=SYSTEM, kind=LABEL, data=blame))
    team = encodable(path.resolve().parent.name)
    return record_of(events, team, encodable(path.stem), 0.0 if run.mistake_agent else None)
