"""A log as the page draws it: each event in its sender's lane, with those who heard it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any
from urllib.parse import unquote

import msgspec

from scrimmage.core.addresses import SYSTEM, USER, USER_TOOLS, Audience, heard_by, name_of
from scrimmage.core.events import Event, Handoff, Message, ModelCall, Retry, ToolResult
from scrimmage.core.notes import EVIDENCE, FRAME, SIDES
from scrimmage.suites.multiagentbench.werewolf.table import DEAL


def in_lanes(events: Sequence[Event]) -> dict[str, Any]:
    acting = dict.fromkeys(address for event in events for address in _actors(event))
    named = dict.fromkeys(address for e in events if isinstance(e, Message) for address in e.audience)
    teams = {address.rpartition("/")[0] for address in acting | named}
    listeners = [address for address in acting | named if address in acting or address not in teams]
    labels = _labels(listeners)
    first = sorted(acting, key=lambda address: (address != USER, address.startswith("@")))
    lanes = list(dict.fromkeys(labels[address] for address in first if address != SYSTEM))
    results = {event.call_id: event for event in events if isinstance(event, ToolResult)}

    @cache
    def hearing(audience: Audience) -> list[str]:
        reached = frozenset(audience)
        return list(dict.fromkeys(labels[each] for each in listeners if heard_by(each) & reached))

    def drawn(index: int, event: Event) -> dict[str, Any]:
        who = labels.get(event.sender) or event.agent
        fields: dict[str, Any] = msgspec.to_builtins(event) | {"index": index, "who": who}
        fields["lane"] = lanes.index(who) if event.sender in acting and who in lanes else None
        if event.sender == USER_TOOLS:  # So that the page shows them with the model call that made them.
            fields["sender"] = USER
        if isinstance(event, Message | ToolResult):
            heard = hearing(event.audience)
            if isinstance(event, Message) and event.calls:  # A call is seen only with its result.
                told = [hearing(results[c.id].audience) if c.id in results else [] for c in event.calls]
                heard = [name for name in heard if any(name in each for each in told)]
                fields["calls_heard"] = [[name for name in heard if name in each and name != who] for each in told]
            fields["heard"] = [name for name in heard if name != who]
            del fields["audience"]
        if isinstance(event, Message) and event.forwarded_from:
            fields["forwarded_from"] = name_of(event.forwarded_from)
        if isinstance(event, ModelCall):
            fields.pop("reply", None)
        if isinstance(event, Handoff):
            fields["to"] = labels[event.to]
        return fields

    shown = [drawn(index, e) for index, e in enumerate(events) if not (FRAME.matches(e) or EVIDENCE.matches(e))]
    roles, sides = (_latest(kind.read(events)) for kind in (DEAL, SIDES))
    opponents = dict.fromkeys(e.agent for e in events if isinstance(e, ModelCall) and _is_opponents(e))
    return {
        "lanes": lanes,
        "events": shown,
        "length": len(events),
        "roles": sides | roles,
        "opponents": list(dict.fromkeys(sides.get(name, name) for name in opponents)),
    }


def _is_opponents(call: ModelCall) -> bool:
    """A game counts the side that is not under test as it counts a simulated user."""
    return call.role == "user" and not call.sender.startswith(USER)


def _latest(by_agent: Sequence[object]) -> dict[str, str]:
    """Anyone may log a note of any kind, so its shape is checked."""
    return {name: str(value) for each in by_agent if isinstance(each, dict) for name, value in each.items()}


def _actors(event: Event) -> Iterator[str]:
    if isinstance(event, Message | ToolResult | ModelCall | Retry | Handoff):
        yield event.sender
    if isinstance(event, Handoff):
        yield event.to


def _labels(addresses: list[str]) -> dict[str, str]:
    """An agent's fresh threads share its lane. Namesakes are told apart by their teams."""
    paths = {address: re.sub(r"#\d+", "", address) for address in addresses}
    namesakes = Counter(map(name_of, set(paths.values())))
    return {
        address: name_of(path) if namesakes[name_of(path)] == 1 else unquote(path) for address, path in paths.items()
    }
