"""The log: a conversation's only state."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec.structs import replace

from scrimmage.core.addresses import USER
from scrimmage.core.events import Event, Message, ModelCall
from scrimmage.core.messages import ToolCall
from scrimmage.core.prompt import Prompt
from scrimmage.core.usage import Usage, total

Appended = TypeVar("Appended", bound=Event)


class Log:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.prompts: dict[str, Prompt] = {}
        self.listener: Callable[[Event], None] | None = None
        self._call_ids: set[str] = set()

    def append(self, event: Appended) -> Appended:
        self.events.append(event)
        if self.listener:
            self.listener(event)
        return event

    def with_unique_id(self, call: ToolCall) -> ToolCall:
        """Some servers leave ids empty or number them from zero in every reply, and results are matched by id."""
        number = len(self._call_ids)
        while not call.id or call.id in self._call_ids:
            number += 1
            call = replace(call, id=f"call_s{number:04d}")
        self._call_ids.add(call.id)
        return call

    def since_user_spoke(self) -> list[Event]:
        for index in reversed(range(len(self.events))):
            event = self.events[index]
            if isinstance(event, Message) and event.sender == USER:
                return self.events[index + 1 :]
        return self.events[:]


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
