"""The events of a log, and the kinds of note with the types of their data."""

from scrimmage.core import notes
from scrimmage.core.events import (
    BaseEvent,
    Event,
    FinalState,
    Handoff,
    Message,
    ModelCall,
    Note,
    NoteKind,
    Purpose,
    Retry,
    Role,
    Round,
    RunEnded,
    TextDelta,
    ToolCrash,
    ToolResult,
)

__all__ = [
    "BaseEvent",
    "Event",
    "FinalState",
    "Handoff",
    "Message",
    "ModelCall",
    "Note",
    "NoteKind",
    "Purpose",
    "Retry",
    "Role",
    "Round",
    "RunEnded",
    "TextDelta",
    "ToolCrash",
    "ToolResult",
    "notes",
]
