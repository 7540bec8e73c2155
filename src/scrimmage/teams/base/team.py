"""The team, and the checks on its members and options when it is built."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from msgspec.structs import replace

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Outcome
from scrimmage.core.conversation import TurnContext
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import Tool, legal_name
from scrimmage.models.registry import get_model
from scrimmage.util.errors import InputError

MAX_DEPTH = 32

REPORT = (
    "You speak for a team of agents. The user cannot see what they wrote. Answer the user's latest message from what "
    "the agents found and did, with every question, id and amount. "
    "Write in your own voice, without the agents' names, and leave out those who had nothing to add."
)


class Team(Member):
    """Members, and an async function that gives them their turns. A team is usable wherever an agent is.

    Args:
        kind: The architecture's name.
        members: The agents and teams in it.
        play: Takes one turn of the whole team, and returns its answer or the outer team's handoffs that were taken.
        lead: An agent that the architecture adds, such as a supervisor.
        name: What reports and an outer team call it. By default, `kind`.
        description: What it is for. By default, its members' descriptions.
        model: For members that have none.
    """

    def __init__(
        self,
        kind: str,
        members: Sequence[Member],
        play: Callable[[TurnContext], Awaitable[Outcome]],
        *,
        lead: Member | None = None,
        name: str = "",
        description: str = "",
        model: Model | str | None = None,
    ) -> None:
        self.kind = kind
        self.members = tuple(members)
        self.lead = lead
        self.name = name or kind
        self.description = description or "; ".join(member.description or member.name for member in members)
        self.model = None if model is None else get_model(model)
        self._play = play
        self._depth: int = 1 + max((member._depth for member in members if isinstance(member, Team)), default=0)
        if self._depth > MAX_DEPTH:
            raise InputError(f"Teams nest at most {MAX_DEPTH} deep. Flatten {self.name!r}.")

    def __repr__(self) -> str:
        return f"<Team {self.name}: {self.kind} of {', '.join(member.name for member in self.members)}>"

    def outline(self) -> tuple[str, list[Member | Tool]]:
        if self.lead is None:
            return self.kind, list(self.members)
        called_as_tools = list(self.lead.walk())
        return self.kind, [self.lead, *(member for member in self.members if member not in called_as_tools)]

    async def take_turn(self, turn: TurnContext) -> Outcome:
        model = self.model or turn.model or next((member.model for member in self.walk() if member.model), None)
        return await self._play(turn if model is turn.model else replace(turn, model=model))


def roster(agents: Iterable[Member]) -> tuple[Member, ...]:
    """The `agents` as a tuple. Raises `InputError` if there are none, or a model could not tell two names apart."""
    if not isinstance(agents, Iterable):
        raise InputError(f"A team is made from a list of agents, not {agents!r}.")
    members: dict[str, Member] = {}
    for member in agents:
        if not isinstance(member, Member):
            raise InputError(
                f"A team's members must be agents or teams, not {member!r:.80}. "
                "One from another library goes in toolkit.foreign_agent(...)."
            )
        key = legal_name(member.name)
        if key in members:
            raise InputError(
                f"{members[key].name!r} and {member.name!r} would both be known to the model as {key!r}. Rename one."
            )
        members[key] = member
    if not members:
        raise InputError("A team needs at least one agent.")
    return tuple(members.values())


def refuse_foreign(members: Iterable[Member], need: str, fix: str = "", *, handoffs: bool = False) -> None:
    """Raise `InputError` for an agent from another library, which only answers text.

    Args:
        members: Those to check.
        need: What the architecture needs of them, to start the message.
        fix: What to do instead, to end the message.
        handoffs: They will be offered handoffs, so check the last stage of a `sequential` team too.
    """
    for member in members:
        if handoffs and isinstance(member, Team) and member.kind == "sequential":
            refuse_foreign(member.members[-1:], need, fix, handoffs=True)
        if member.opaque:
            fix = fix or "Use switchboard, supervisor, as_tools, star, group_chat, sequential or fanout"
            raise InputError(f"{need}, and the foreign agent {member.name!r} only answers text. {fix}.")


def free_name(wanted: str, members: Sequence[Member]) -> str:
    """The name `wanted` for an added agent, made longer if one of the `members` has it."""
    while any(legal_name(member.name) == legal_name(wanted) for member in members):
        wanted += "_lead"
    return wanted


def find(wanted: object, members: Sequence[Member], kind: str = "agent") -> Member:
    """The one of `members` that a user's option `wanted` names. Otherwise `InputError`, for an unknown `kind`."""
    name = wanted.name if isinstance(wanted, Member) else str(wanted)
    for member in members:
        if member.name == name:
            return member
    raise InputError.unknown(kind, name, (member.name for member in members))


def check_count(option: str, value: object, least: int = 1) -> int:
    """The `value` of an `option`, if it is a whole number of `least` or more. Otherwise `InputError`."""
    if not isinstance(value, int) or value < least:
        raise InputError(f"{option}={value!r} is not a count. Give a whole number of {least} or more.")
    return value


def coordinator(name: str, members: Sequence[Member], instructions: str = REPORT) -> Agent:
    """An added agent with this `name`, whose default `instructions` are to answer from what the team found.

    It hears the most, so it takes on the bound on memory of its `members`.
    """
    memories = (m.memory for member in members for m in member.walk() if isinstance(m, Agent) and m.memory)
    memory = next((memory.without_reasoning() for memory in memories), None)
    return Agent(free_name(name, members), instructions=instructions, memory=memory)


def listed(members: Iterable[Member]) -> str:
    """The names and descriptions of `members`, one to a line, for a prompt."""
    return "\n".join(f"- {member.name}: {member.description}".removesuffix(": ") for member in members)
