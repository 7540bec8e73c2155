"""One conversation as a row of a task file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from scrimmage.core.addresses import USER
from scrimmage.core.events import Event, Message, ToolResult
from scrimmage.experiment.traffic.redaction import Redactor
from scrimmage.experiment.traffic.steps import expected_calls
from scrimmage.harness.recording import Step, read_steps
from scrimmage.importers.files import Imported
from scrimmage.suites.task_file.calls import is_tool_name
from scrimmage.suites.task_file.writer import TaskRow, data_heading
from scrimmage.tables.limits import is_too_deep

_CONTENT = ("user", "assistant", "arguments", "result")


@dataclass
class RowMaker:
    redactor: Redactor
    keep: Sequence[str] = ()
    """The names of the metadata to keep."""
    expected: Sequence[str] = ()
    rubric: str = ""
    calls: bool = True
    left_out: Counter[str] = field(default_factory=Counter)
    """What rows lack of their conversations, in words."""

    def __post_init__(self) -> None:
        self.headings = {name: data_heading(name) for name in self.keep}

    def row(self, conversation: Imported, steps: list[Step]) -> TaskRow | None:
        """None if its values are nested more deeply than a task file's may be."""
        kept = {heading: _looked_up(conversation.metadata, name) for name, heading in self.headings.items()}
        name, recorded = str(conversation.record.summary.task), msgspec.to_builtins(steps)
        if is_too_deep([[[kept, *(step.arguments for step in steps if step.tool)]]]):
            return None
        if self.redactor:
            name, recorded, kept = self._redacted(name, recorded, kept)
            steps = list(read_steps(recorded))
        row = {
            "id": name.strip().lstrip("=+-@").strip() or "task",
            "input": [step.user for step in steps if step.user],
            "images": self._images(conversation.record.events),
            "expected": list(self.expected),
            "expected_calls": self._calls(steps, conversation.record.events) if self.calls else [],
            "rubric": self.rubric,
        }
        row = {column: value for column, value in row.items() if value}
        return row | {heading: value for heading, value in kept.items() if value is not None} | {"recorded": recorded}

    def _redacted(self, name: str, recorded: list[Any], kept: dict[str, Any]) -> tuple[str, list[Any], dict[str, Any]]:
        """The names of tools and of our own fields stay, whatever a pattern matches."""
        content = [[[step.get(key) for key in _CONTENT] for step in recorded], name, [{k: v} for k, v in kept.items()]]
        steps, name, values = self.redactor.redacted(content)
        for step, new in zip(recorded, steps, strict=True):
            step |= {key: value for key, value in zip(_CONTENT, new, strict=True) if key in step}
        return (
            name,
            recorded,
            {heading: value for heading, each in zip(kept, values, strict=True) for value in each.values()},
        )

    def _calls(self, steps: list[Step], events: Sequence[Event]) -> list[dict[str, Any]]:
        made = sum(len(event.calls) for event in events if isinstance(event, Message))
        answered = sum(isinstance(event, ToolResult) for event in events)
        self.left_out["tool calls whose result was not logged"] += max(0, made - answered)
        calls = list(expected_calls(steps))
        usable = [call for call in calls if is_tool_name(call["name"])]
        self.left_out["tool calls with a name that no tool can have"] += len(calls) - len(usable)
        return usable

    def _images(self, events: Sequence[Event]) -> list[str]:
        first, *later = [event.images for event in events if isinstance(event, Message) and event.sender == USER]
        self.left_out["images after the user's first message"] += sum(map(len, later))
        if self.redactor:
            self.left_out["images, as they cannot be redacted"] += len(first)
        return [] if self.redactor else [image.url for image in first]


def _looked_up(metadata: Any, name: str) -> Any:
    """A dot may be part of a name, or lead into an object."""
    if not isinstance(metadata, dict):
        return None
    outer, _, inner = name.removeprefix("metadata.").partition(".")
    return (
        metadata[name] if name in metadata else _looked_up(metadata.get(outer), inner) if inner else metadata.get(outer)
    )
