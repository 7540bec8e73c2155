"""The log of a run that is being resumed."""

from collections import defaultdict

import msgspec
from msgspec.structs import replace

from scrimmage.agents.approvals.journal import JournalStep, unnumbered
from scrimmage.core import notes
from scrimmage.core.events import Event, Message, ModelCall, Note, Retry, ToolResult
from scrimmage.core.log import Appended, Log


class Pause(msgspec.Struct):
    """The data of the note that comes just before a paused run's ending."""

    start: int
    """The length of the log when the team's turn began."""
    steps: list[JournalStep]

    @classmethod
    def of(cls, paused: Log) -> "Pause":
        return msgspec.convert(notes.PAUSE.read(paused.events)[-1], cls)


class ResumedLog(Log):
    """Goes back to the start of the paused turn. What is logged a second time is kept from listeners and `fresh`."""

    def __init__(self, paused: Log) -> None:
        self.pause = Pause.of(paused)
        super().__init__(paused.events[: self.pause.start], paused.prompts)
        self.fresh: list[Event] = []
        self._earlier: defaultdict[str, list[Event]] = defaultdict(list)
        for event in paused.events[self.pause.start : -2]:
            self._earlier[_likeness(event)].append(event)

    def append(self, event: Appended) -> Appended:
        if twins := self._earlier.get(_likeness(event)):
            twins.pop()
            self.events.append(event)
            return event
        self.fresh.append(event)
        return super().append(event)

    def keep_the_rest(self) -> None:
        """A tool is not run again, but a model call that it made was paid for."""
        rest, self._earlier = self._earlier, defaultdict(list)
        self.events += [e for events in rest.values() for e in events if isinstance(e, ModelCall | Retry | Note)]


def _likeness(event: Event) -> str:
    """The event without the positions and ids that depend on which of several parallel calls was quicker."""
    match event:
        case Message():
            event = replace(event, calls=tuple(replace(call, id="") for call in event.calls))
        case ToolResult():
            event = replace(event, call_id="")
        case ModelCall():
            event = replace(event, seen=0, tools_since=0)
        case Note(data={"call_id": _}):
            event = replace(event, data=event.data | {"call_id": ""})
    return unnumbered(msgspec.json.encode(event, enc_hook=str).decode())
