"""The protocol in use, from who really talked to whom."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from scrimmage.analysis.coordination.findings import Protocol, ProtocolChange, Shape
from scrimmage.analysis.coordination.transcript import Transcript, names

WINDOW = 3
"""The most rounds that are looked at together."""


class Contact(NamedTuple):
    event: int
    sender: str
    to: str


def contacts_by_round(log: Transcript) -> list[list[Contact]]:
    contacts = [Contact(speech.event, speech.agent, to) for speech in log.talk for to in speech.to]
    contacts += [Contact(each.event, each.agent, each.to) for each in log.passes if each.task is None]
    rounds: list[list[Contact]] = [[] for _ in log.round_starts]
    for contact in sorted(contacts):
        rounds[log.round_of(contact.event) - 1].append(contact)
    return rounds


def protocol_in_use(log: Transcript, rounds: list[list[Contact]]) -> tuple[Protocol, list[tuple[Shape | None, bool]]]:
    """The whole episode's, and for each round its shape and whether that departs from what was configured."""
    # A coordinator who only listens, so as to answer the user, is no part of how the others work together.
    scribes = log.coordinators - {contact.sender for contacts in rounds for contact in contacts}
    if any(contact.to not in scribes for contacts in rounds for contact in contacts):
        rounds = [[contact for contact in contacts if contact.to not in scribes] for contacts in rounds]
    graph = next((data for _, data in log.notes("graph")), {})
    configured = str(graph["protocol"]) if graph.get("protocol") else None
    shapes = [_shape(_window(rounds[max(0, end - WINDOW) : end]), configured) for end in range(1, len(rounds) + 1)]
    known = [(number, shape) for number, shape in enumerate(shapes, 1) if shape]
    changes = tuple(
        ProtocolChange(number, rounds[number - 1][0].event, before, after)
        for (_, before), (number, after) in pairwise(known)
        if before != after
    )
    listed = graph.get("edges")
    edges = {frozenset(names(edge)[:2]) for edge in (listed if isinstance(listed, list) else ())}
    departures = [_departs(configured, edges, shape, contacts) for shape, contacts in zip(shapes, rounds, strict=True)]
    commonest = Counter(shape for _, shape in known).most_common(1)
    protocol = Protocol(configured, commonest[0][0] if commonest else None, changes)
    return protocol, list(zip(shapes, departures, strict=True))


def _window(rounds: list[list[Contact]]) -> list[Contact]:
    """The last round, and as many before it as it takes to see most of those who have lately been in touch."""
    enough = max(3, 0.75 * len({name for contacts in rounds for contact in contacts for name in contact[1:]}))
    window: list[Contact] = []
    for contacts in reversed(rounds):
        window = contacts + window
        if not window or len({name for contact in window for name in contact[1:]}) >= enough:
            break
    return window


def _shape(contacts: list[Contact], configured: str | None) -> Shape | None:
    neighbours: defaultdict[str, set[str]] = defaultdict(set)
    opened: Counter[str] = Counter()
    for _, sender, to in contacts:
        opened[sender] += to not in neighbours[sender]
        neighbours[sender].add(to)
        neighbours[to].add(sender)
    size, links = len(neighbours), opened.total()
    if size < 3 or contacts[0].event == contacts[-1].event:  # One announcement is no protocol.
        return None
    if configured == "chain" and _is_relay(contacts):  # One that doubles back would pass for a star.
        return "chain"
    if links != size - 1 or not _is_connected(neighbours):
        return "chain" if _is_relay(contacts) else "graph"
    most = max(map(len, neighbours.values()))
    # Three in a row are a chain if the work ran through them, and a star if the middle one dealt with both.
    ends = [opened[name] for name, others in neighbours.items() if len(others) == 1]
    if most == 2 and max(opened.values()) == 1 and sum(ends) == 1:
        return "chain"
    return "star" if most == size - 1 else "tree"


def _is_connected(neighbours: dict[str, set[str]]) -> bool:
    reached, edge = set[str](), {next(iter(neighbours))}
    while edge:
        reached |= edge
        edge = {other for name in edge for other in neighbours[name]} - reached
    return len(reached) == len(neighbours)


def _is_relay(contacts: list[Contact]) -> bool:
    """One at a time, each going on from where the last left off."""
    return all(then[1:] == now[1:] or then.to == now.sender for then, now in pairwise(contacts))


def _departs(configured: str | None, edges: set[frozenset[str]], shape: Shape | None, contacts: list[Contact]) -> bool:
    if configured is None:
        return False
    members = frozenset[str]().union(*edges)
    if configured != "star" and any({a, b} <= members and {a, b} not in edges for _, a, b in contacts):
        return True
    # Part of a tree looks like a star or a chain, and a graph with few edges like whatever they form.
    if edges and (configured == "tree" or (configured == "graph" and len(edges) < len(members))):
        return False
    return shape is not None and shape != ("graph" if configured == "group_chat" else configured)
