"""The log: a conversation's only state."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from scrimmage.core.addresses import USER, heard_by
from scrimmage.core.events import Event, Message, ModelCall, ToolResult
from scrimmage.core.messages import ChatMessage, ToolCall
from scrimmage.core.prompt import Prompt
from scrimmage.core.usage import Usage, total

Appended = TypeVar("Appended", bound=Event)


class Log:
    def __init__(self, events: Iterable[Event] = (), prompts: Mapping[str, Prompt] = {}) -> None:
        self.events = list(events)
        self.prompts = dict(prompts)
        self.listener: Callable[[Event], None] | None = None
        self.observers: list[Callable[[Event], None]] = []
        self.histories: dict[str, tuple[int, int, list[ChatMessage]]] = {}
        """A cache for `view_in`. By address: its `tools_since`, the log's length, and its history at that length."""
        self._call_ids = {call.id for event in self.events if type(event) is Message for call in event.calls}
        self._positions: defaultdict[str, list[int]] = defaultdict(list)
        self._indexed = 0

    def append(self, event: Appended) -> Appended:
        self.events.append(event)
        if self.listener:
            self.listener(event)
        for observer in self.observers:
            observer(event)
        return event

    def reaching(self, address: str, start: int = 0) -> list[int]:
        """The positions of the events that the address hears. Indexed, so that a large audience is read only once."""
        for position in range(self._indexed, len(self.events)):
            event = self.events[position]
            if type(event) is Message or type(event) is ToolResult:
                for listener in event.audience:
                    self._positions[listener].append(position)
        self._indexed = len(self.events)
        heard: set[int] = set()
        for listener in heard_by(address):
            positions = self._positions[listener]
            heard.update(positions[bisect_left(positions, start) :])
        return sorted(heard)

    def withhold(self, position: int) -> None:
        """Keep a message that no model has been sent yet from every agent. It stays on record."""
        message = self.events[position]
        assert type(message) is Message, "only a message can be withheld"
        self.events[position] = replace(message, audience=(USER,) if message.to_user else ())
        self._positions.clear()
        self.histories.clear()
        self._indexed = 0

    def with_unique_id(self, call: ToolCall) -> ToolCall:
        """Some servers leave ids empty or number them from zero in every reply, and results are matched by id."""
        number = len(self._call_ids)
        while not call.id or call.id in self._call_ids:
            number += 1
            call = replace(call, id=f"call_s{number:04d}")
        self._call_ids.add(call.id)
        return call


def replies_to_user(events: Iterable[Event]) -> list[str]:
    return [event.text for event in events if isinstance(event, Message) and event.to_user]


def team_usage(events: Iterable[Event]) -> Usage:
    return total(event.usage for event in events if isinstance(event, ModelCall) and event.by_team)


def usage_by_agent(events: Iterable[Event]) -> dict[str, Usage]:
    split: dict[str, Usage] = {}
    for event in events:
        if isinstance(event, ModelCall) and event.by_team:
            split[event.agent] = split.get(event.agent, Usage()) + event.usage
    return split
