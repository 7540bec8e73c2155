"""A log for work that runs beside other work, and joins the main log in a fixed order."""

import re
from typing import Any

from msgspec.structs import replace

from scrimmage.core.events import Event, Handoff, Message, ModelCall, TextDelta, ToolResult
from scrimmage.core.log import Appended, Log
from scrimmage.core.messages import ToolCall
from scrimmage.core.prompt import digest


class BranchLog(Log):
    """Starts as a copy of its parent. Its events are held back until `publish`, and go straight through after it.

    Branches must not address each other: a request is rebuilt from the parent, where the earlier ones come first.
    """

    def __init__(self, parent: Log, number: int) -> None:
        super().__init__()
        self.events = parent.events[:]
        self.prompts, self._call_ids = parent.prompts, parent._call_ids
        self.listener = self._pass_on if parent.listener else None
        self._parent = parent
        self._start = self._indexed = len(self.events)
        self._label: str = f"{parent._label if isinstance(parent, BranchLog) else ''}/{self._start}.{number}"
        self._calls = 0
        self._held: list[Event] | None = []
        self._places: list[int] = []
        """Where each of its published events stands in the parent."""

    def append(self, event: Appended) -> Appended:
        self.events.append(event)
        self._pass_on(event)
        return event

    def reaching(self, address: str, start: int = 0) -> list[int]:
        inherited = [position for position in self._parent.reaching(address, start) if position < self._start]
        return inherited + super().reaching(address, start)

    def with_unique_id(self, call: ToolCall) -> ToolCall:
        """Which branch keeps an id that two were given must not depend on timing, so each makes its own."""
        self._calls += 1
        return super().with_unique_id(replace(call, id=f"call_{digest(f'{self._label}:{self._calls}')[:12]}"))

    def publish(self) -> None:
        held, self._held = self._held or [], None
        for event in held:
            self._pass_on(event)

    def _pass_on(self, event: Event) -> None:
        if self._held is not None:
            self._held.append(event)
        elif not isinstance(event, TextDelta):
            self._places.append(len(self._parent.events))
            self._parent.append(self._renumbered(event))
        elif self._parent.listener:
            self._parent.listener(self._renumbered(event))

    def _renumbered(self, event: Event) -> Event:
        """The event, with every position that it holds counted as the parent counts."""
        changes: dict[str, Any] = {"sender": self._address(event.sender)}
        if isinstance(event, ModelCall):
            changes |= {"seen": self._length(event.seen), "tools_since": self._length(event.tools_since)}
        elif isinstance(event, Handoff):
            changes["to"] = self._address(event.to)
        elif isinstance(event, Message | ToolResult):
            changes["audience"] = tuple(map(self._address, event.audience))
            if isinstance(event, Message):
                changes["forwarded_from"] = self._address(event.forwarded_from)
        return replace(event, **changes)

    def _length(self, length: int) -> int:
        return length if length <= self._start else self._places[length - self._start - 1] + 1

    def _address(self, address: str) -> str:
        return re.sub(r"(?<=#)\d+", self._thread, address) if "#" in address else address

    def _thread(self, number: re.Match[str]) -> str:
        own = int(number[0]) - self._start
        return str(self._places[own]) if 0 <= own < len(self._places) else number[0]
