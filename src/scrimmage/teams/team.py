"""A team: members, and an async function that gives them their turns."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from msgspec.structs import replace

from scrimmage.agents.member import Member
from scrimmage.agents.turn import Outcome
from scrimmage.core.addresses import Audience, address_of
from scrimmage.core.conversation import Seat
from scrimmage.core.errors import InputError
from scrimmage.core.events import Role
from scrimmage.core.model import Model
from scrimmage.core.routes import Route
from scrimmage.core.tools import Tool, legal_name
from scrimmage.models.registry import get_model

MAX_DEPTH = 32


class Team(Member):
    def __init__(
        self,
        kind: str,
        members: Sequence[Member],
        play: Callable[[Seat], Awaitable[Outcome]],
        *,
        lead: Member | None = None,
        name: str,
        description: str,
        model: Model | str | None,
    ) -> None:
        """`lead` is an agent that the architecture adds, and `play` takes one turn of the whole team."""
        self.kind = kind
        self.members = tuple(members)
        self.lead = lead
        self.name = name
        self.description = description or "; ".join(member.description or member.name for member in members)
        self.model = None if model is None else get_model(model)
        self._play = play
        self._depth: int = 1 + max((member._depth for member in members if isinstance(member, Team)), default=0)
        if self._depth > MAX_DEPTH:
            raise InputError(f"Teams nest at most {MAX_DEPTH} deep. Flatten {name!r}.")

    def __repr__(self) -> str:
        return f"<Team {self.name}: {self.kind} of {', '.join(member.name for member in self.members)}>"

    def outline(self) -> tuple[str, list[Member | Tool]]:
        if self.lead is None:
            return self.kind, list(self.members)
        called_as_tools = list(self.lead.walk())
        return self.kind, [self.lead, *(member for member in self.members if member not in called_as_tools)]

    async def turn(self, seat: Seat) -> Outcome:
        model = self.model or seat.model or next((member.model for member in self.walk() if member.model), None)
        return await self._play(seat if model is seat.model else replace(seat, model=model))


def seat_for(
    member: Member,
    team: Seat,
    *,
    reply_to: Audience,
    overheard_by: Audience = (),
    routes: tuple[Route, ...] = (),
    role: Role = "worker",
    tools_since: int = 0,
) -> Seat:
    """A member's seat inside a team's. Whoever overhears the team overhears the member."""
    return Seat(
        conversation=team.conversation,
        address=address_of(member.name, team.address),
        reply_to=reply_to,
        overheard_by=(*overheard_by, *team.overheard_by),
        routes=routes,
        model=team.model,
        role=role,
        tools_since=max(tools_since, team.tools_since),
    )


def teammates(member: Member, team: Seat, everyone: Sequence[Member]) -> Audience:
    """The rest of a team, as an audience for one member's tool calls."""
    if not isinstance(member, Team):
        return (team.address,)
    # The team's address would take in the nested team's own members, who have their own rules of who sees what.
    return tuple(address_of(other.name, team.address) for other in everyone if other is not member)


def roster(agents: Iterable[Member]) -> tuple[Member, ...]:
    """The members, once it is sure that each can be told from the others by its tool's name."""
    if not isinstance(agents, Iterable):
        raise InputError(f"A team is made from a list of agents, not {agents!r}.")
    members: dict[str, Member] = {}
    for member in agents:
        if not isinstance(member, Member):
            raise InputError(f"A team's members must be agents or teams, not {member!r}.")
        key = legal_name(member.name)
        if key in members:
            raise InputError(
                f"{members[key].name!r} and {member.name!r} would both be known to the model as {key!r}. Rename one."
            )
        members[key] = member
    if not members:
        raise InputError("A team needs at least one agent.")
    return tuple(members.values())


def free_name(wanted: str, members: Sequence[Member]) -> str:
    """A name for an agent that the architecture adds."""
    while any(legal_name(member.name) == legal_name(wanted) for member in members):
        wanted += "_lead"
    return wanted
