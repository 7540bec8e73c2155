"""A log read once into what every rule needs: who said, did and passed on what, in which round."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scrimmage.core.addresses import USER, heard_by, name_of
from scrimmage.core.events import Event, Handoff, Message, ModelCall, Note, ToolResult
from scrimmage.core.messages import ToolCall
from scrimmage.core.notes import EXPECTED
from scrimmage.harness.scoring.evidence import rounds
from scrimmage.harness.wording import terms

JUDGED = "failure_modes"
"""The kind of note that holds a judge's verdict on what went wrong."""


@dataclass
class Speech:
    event: int
    agent: str
    address: str
    to: tuple[str, ...]
    """The agents that it was meant for. A worker's answer is meant for whoever asked, though others may overhear."""
    text: str
    to_user: bool
    is_answer: bool
    """To an agent who had asked."""

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.text)


@dataclass
class Act:
    """A call to the environment."""

    event: int
    result_event: int
    agent: str
    address: str
    tool: str
    call: ToolCall
    result: str
    failed: bool

    @cached_property
    def step(self) -> tuple[str, str]:
        """Equal for calls that ask the same, however their arguments are ordered or spaced."""
        arguments = self.call.parsed()
        return self.tool, self.call.arguments if arguments is None else repr(sorted(arguments.items()))


@dataclass
class Pass:
    """Work given to another: a handoff, or with `task` a delegation or an assignment."""

    event: int
    agent: str
    to: str
    address: str
    """The receiver's, which may be a whole team's."""
    task: str | None = None


class Transcript:
    def __init__(self, events: Sequence[Event]) -> None:
        self.events = events
        self.speeches: list[Speech] = []
        self.acts: list[Act] = []
        self.passes: list[Pass] = []
        self.user: list[tuple[int, str]] = []
        self.user_tools: set[str] = set()
        """Those that a simulated user called."""
        self.coordinators: set[str] = set()
        self._notes: defaultdict[str, list[tuple[int, Note]]] = defaultdict(list)
        self._addresses = _addresses(events)
        self._audiences: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._calls: dict[str, tuple[int, ToolCall]] = {}
        self._asked_by: dict[str, str] = {}
        self._assigned: set[tuple[str, str]] = set()
        for index, event in enumerate(events):
            self._read(index, event)
        self._turn_starts = [index for index, _ in self.user]
        self.round_starts = [span.start for span in rounds(events)] if events else []

    @cached_property
    def agents(self) -> list[str]:
        return list(dict.fromkeys([*map(name_of, self._addresses), *self.sides]))

    @cached_property
    def sides(self) -> dict[str, str]:
        return {agent: str(side) for _, data in self.notes("sides") for agent, side in data.items()}

    @cached_property
    def expected(self) -> dict[str, Any]:
        return next((data for _, data in self.notes(EXPECTED.name)), {})

    @cached_property
    def replies(self) -> list[Speech]:
        return [speech for speech in self.speeches if speech.to_user]

    @cached_property
    def talk(self) -> list[Speech]:
        """What agents said to each other."""
        return [speech for speech in self.speeches if speech.to and not speech.to_user]

    def notes(self, *kinds: str) -> list[tuple[int, dict[str, Any]]]:
        found = [(index, note.data) for kind in kinds for index, note in self._notes.get(kind, ())]
        return sorted(((index, data) for index, data in found if isinstance(data, dict)), key=lambda pair: pair[0])

    def round_of(self, event: int) -> int:
        return bisect_right(self.round_starts, event)

    def turn_of(self, event: int) -> int:
        return bisect_right(self._turn_starts, event)

    def are_opponents(self, a: str, b: str) -> bool:
        return a in self.sides and b in self.sides and self.sides[a] != self.sides[b]

    def _read(self, index: int, event: Event) -> None:
        if type(event) is Message:
            self._read_message(index, event)
        elif type(event) is ToolResult and event.by_user:
            self.user_tools.add(event.tool)
        elif type(event) is ToolResult and not event.routing and event.call_id in self._calls:
            made, call = self._calls[event.call_id]
            self.acts.append(Act(made, index, event.agent, event.sender, event.tool, call, event.text, event.failed))
        elif type(event) is ModelCall and event.role == "coordinator":
            self.coordinators.add(event.agent)
        elif type(event) is Handoff:
            self._pass(index, event.agent, event.to, None)
        elif type(event) is Note:
            self._notes[event.kind].append((index, event))
            if event.kind == "assignments" and isinstance(event.data, dict):
                self._assigned |= {(event.agent, worker) for worker in names(event.data.get("assignments"))}

    def _read_message(self, index: int, message: Message) -> None:
        if message.sender == USER:
            self.user.append((index, message.text))
            self._asked_by.clear()
        if message.sender.startswith("@"):
            return
        self._calls.update((call.id, (index, call)) for call in message.calls)
        if (message.calls and not message.to_user) or message.text.strip(" \n.*").upper() in ("", "PASS"):
            return
        agent = message.agent
        to = tuple(name for name in self._listeners(message.audience) if name != agent)
        asker = None
        assignment = agent, name_of(message.audience[0]) if len(message.audience) == 1 else ""
        if assignment[1] and (message.is_task or assignment in self._assigned):
            self._assigned.discard(assignment)
            self._pass(index, agent, message.audience[0], message.text)
        elif asker := self._asker(message, to):
            to = (asker,)
        self.speeches.append(Speech(index, agent, message.sender, to, message.text, message.to_user, bool(asker)))

    def _asker(self, message: Message, listeners: tuple[str, ...]) -> str | None:
        """A team that was asked answers through its coordinator, or in words that leave the team or end its thread."""
        team = message.sender.rpartition("/")[0]
        if message.sender in self._asked_by or team not in self._asked_by:
            return self._asked_by.get(message.sender)
        leaves = not set(listeners) <= set(self._listeners((team,))) or ("#" in team and team in message.audience)
        return self._asked_by[team] if leaves or message.agent in self.coordinators else None

    def _pass(self, index: int, agent: str, address: str, task: str | None) -> None:
        self.passes.append(Pass(index, agent, name_of(address), address, task))
        if task is not None or agent in self.coordinators:
            self._asked_by[address] = agent

    def _listeners(self, audience: tuple[str, ...]) -> tuple[str, ...]:
        if audience not in self._audiences:
            heard = (name_of(address) for address in self._addresses if not heard_by(address).isdisjoint(audience))
            self._audiences[audience] = tuple(dict.fromkeys(heard))
        return self._audiences[audience]


def names(value: object) -> tuple[str, ...]:
    """The agents that a note's field names, whether it holds one, several or none."""
    items = value if isinstance(value, list | tuple | dict) else [value]
    return tuple(item for item in items if isinstance(item, str) and item)


def _addresses(events: Sequence[Event]) -> list[str]:
    """Of agents: whoever spoke, and whoever was spoken to and is no team."""
    spoke: dict[str, None] = {}
    audiences: dict[tuple[str, ...], None] = {}
    for event in events:
        if type(event) is Message and event.sender != USER:
            spoke[event.sender] = audiences[event.audience] = None
        elif type(event) is ModelCall:
            spoke[event.sender] = None
        elif type(event) is Handoff:
            spoke[event.sender] = audiences[event.to,] = None
    everyone = spoke | {address: None for audience in audiences for address in audience}
    teams = {address.rpartition("/")[0] for address in everyone}
    return [a for a in everyone if a and not a.startswith("@") and (a in spoke or a not in teams)]
