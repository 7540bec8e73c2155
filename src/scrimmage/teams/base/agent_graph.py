"""Who is related to whom in a team, checked when the team is built."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from scrimmage.agents.member import Member
from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM
from scrimmage.core.conversation import TurnContext
from scrimmage.teams.base.members import find
from scrimmage.teams.base.team import MAX_DEPTH
from scrimmage.teams.base.turns import addresses, say
from scrimmage.util.errors import InputError

COLLABORATES = "collaborates"
SUPERVISES = "supervises"
ABOVE = (SUPERVISES, "parent")


class Edge(NamedTuple):
    source: Member
    target: Member
    label: str


class AgentGraph:
    """Who is related to whom in a team.

    Args:
        members: The team's members.
        edges: Each is `(source, target)` or `(source, target, label)`. With None, everyone is linked to everyone.
        label: For edges that have none. `"supervises"` and `"parent"` make the source a parent.
    """

    def __init__(
        self, members: Sequence[Member], edges: Iterable[Sequence[Member | str]] | None, label: str = COLLABORATES
    ) -> None:
        if edges is None:
            edges = combinations(members, 2)
        if isinstance(edges, str) or not isinstance(edges, Iterable):
            raise InputError(f'edges must be a list such as [("a", "b", "{label}")], not {edges!r}.')
        self.members = members
        self.edges = list(dict.fromkeys(_edge(edge, members, label) for edge in edges))
        self._links: dict[Member, dict[Member, list[Edge]]] = {member: {} for member in members}
        for edge in self.edges:
            self._links[edge.source].setdefault(edge.target, []).append(edge)
            self._links[edge.target].setdefault(edge.source, []).append(edge)

    def neighbours(self, member: Member) -> list[Member]:
        """Those linked to `member`, in either direction."""
        return [other for other in self.members if other in self._links[member]]

    def children(self, member: Member) -> list[Member]:
        """Those whose parent is `member`."""
        links = self._links[member]
        return [m for m in self.neighbours(member) if any(e.source is member and e.label in ABOVE for e in links[m])]

    def check_connected(self, start: Member) -> None:
        """Raise `InputError` unless a path leads from `start` to every member."""
        reached = {member for level in _levels(start, self.neighbours) for member in level}
        if lost := [member.name for member in self.members if member not in reached]:
            raise InputError(f"No path leads from {start.name!r} to {', '.join(lost)}. Add an edge, or leave them out.")

    def root(self) -> Member:
        """The top of the hierarchy, once it is sure that there is exactly one."""
        parents: dict[Member, Member] = {}
        for parent in self.members:
            for child in self.children(parent):
                if parents.setdefault(child, parent) is not parent:
                    names = f"{parents[child].name!r} and {parent.name!r}"
                    raise InputError(f"Both {names} supervise {child.name!r}. A tree needs one of those edges gone.")
        roots = [member for member in self.members if member not in parents]
        levels = [_levels(root, self.children) for root in roots]
        below = {member for tree in levels for level in tree for member in level}
        if path := [member for member in self.members if member not in below][:1]:
            while path[-1] not in path[:-1]:
                path.append(parents[path[-1]])
            cycle = " -> ".join(member.name for member in reversed(path[path.index(path[-1]) :]))
            raise InputError(f"A tree cannot hold the cycle {cycle}. Remove one of its edges.")
        if len(roots) > 1:
            lost = ", ".join(root.name for root in roots[1:])
            raise InputError(f"No path leads down from {roots[0].name!r} to {lost}. Add a {SUPERVISES!r} edge to each.")
        if len(levels[0]) > MAX_DEPTH:
            raise InputError(f"A tree has at most {MAX_DEPTH} levels, not {len(levels[0])}. Flatten it.")
        return roots[0]

    def relations(self) -> str:
        """The edges, one to a line, for a prompt."""
        return "\n".join(map(_written, self.edges))

    def log_once(self, protocol: str, team: TurnContext) -> bool:
        """Log the graph under the name `protocol`, unless an earlier turn of the `team` did. True if it was new."""
        if notes.GRAPH.read(team.log.events, team.address):
            return False
        edges = [[edge.source.name, edge.target.name, edge.label] for edge in self.edges]
        team.log.append(notes.GRAPH.note(team.address, {"protocol": protocol, "edges": edges}))
        return True

    def introduce(self, team: TurnContext, advice: str) -> None:
        """Tell each member of the `team` who its neighbours are, followed by `advice`."""
        for member in self.members:
            lines = [
                f"- {other.name} ({'; '.join(map(_written, self._links[member][other]))}) {other.description}".strip()
                for other in self.neighbours(member)
            ]
            if lines:
                text = "\n".join([f"You are {member.name}. Your neighbours:", *lines, advice])
                say(team, SYSTEM, addresses([member], team), text)


def _edge(edge: object, members: Sequence[Member], label: str) -> Edge:
    if not isinstance(edge, tuple | list) or len(edge) not in (2, 3) or not all(isinstance(x, str) for x in edge[2:]):
        raise InputError(f"{edge!r} is not an edge. Write (source, target) or (source, target, label).")
    source, target = (find(end, members) for end in edge[:2])
    if source is target:
        raise InputError(f"An edge leads from {source.name!r} to itself. Remove it.")
    return Edge(source, target, edge[2] if len(edge) == 3 else label)


def _written(edge: Edge) -> str:
    return f"{edge.source.name} {edge.label} {edge.target.name}"


def _levels(start: Member, following: Callable[[Member], list[Member]]) -> list[list[Member]]:
    levels, seen = [[start]], {start}
    while level := list(dict.fromkeys(m for member in levels[-1] for m in following(member) if m not in seen)):
        levels.append(level)
        seen.update(level)
    return levels
