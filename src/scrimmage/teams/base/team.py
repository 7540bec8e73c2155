"""A team: members, and an async function that gives them their turns."""

import dataclasses
from collections.abc import Awaitable, Callable, Iterable, Sequence

from msgspec.structs import replace

from scrimmage.agents.agent import Agent
from scrimmage.agents.checks import Rejected
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome, OutOfSteps
from scrimmage.core.addresses import SYSTEM, Audience, address_of, name_of
from scrimmage.core.conversation import OfferedHandoff, TurnContext
from scrimmage.core.errors import AgentError, RunStopped
from scrimmage.core.events import Message, Note, Role
from scrimmage.core.messages import encodable
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import Tool, legal_name
from scrimmage.models.registry import get_model
from scrimmage.util.errors import InputError

MAX_DEPTH = 32
SMALL_TEAM = 5
OWN_FAULTS = (AgentError, OutOfSteps, Rejected)
"""These end one member's turn, and need not end its team's."""

REPORT = (
    "You speak for a team of agents. The user cannot see what they wrote. Answer the user's latest message from what "
    "the agents found and did, with every question, id and amount. "
    "Write in your own voice, without the agents' names, and leave out those who had nothing to add."
)


class Team(Member):
    def __init__(
        self,
        kind: str,
        members: Sequence[Member],
        play: Callable[[TurnContext], Awaitable[Outcome]],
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

    async def take_turn(self, turn: TurnContext) -> Outcome:
        model = self.model or turn.model or next((member.model for member in self.walk() if member.model), None)
        return await self._play(turn if model is turn.model else replace(turn, model=model))


def turn_for(
    member: Member,
    team: TurnContext,
    *,
    reply_to: Audience,
    overheard_by: Audience = (),
    handoffs: tuple[OfferedHandoff, ...] = (),
    role: Role = "worker",
    tools_since: int = 0,
) -> TurnContext:
    """A member's seat inside a team's. Whoever overhears the team overhears the member."""
    return TurnContext(
        conversation=team.conversation,
        address=address_of(member.name, team.address),
        reply_to=reply_to,
        overheard_by=(*overheard_by, *team.overheard_by),
        handoffs=handoffs,
        model=team.model,
        role=role,
        tools_since=max(tools_since, team.tools_since),
    )


def teammates(member: Member, team: TurnContext, everyone: Sequence[Member]) -> Audience:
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


def refuse_opaque(members: Iterable[Member], need: str, fix: str = "") -> None:
    """For an architecture that needs more of these members than a reply to a text."""
    for member in members:
        if member.opaque:
            fix = fix or "Use switchboard, supervisor, as_tools, star, group_chat, sequential or fanout"
            raise InputError(f"{need}, and the foreign agent {member.name!r} only answers text. {fix}.")


def speaker_of(member: Member) -> Member:
    """Who gives the member's answer, and so would be offered its routes."""
    return speaker_of(member.members[-1]) if isinstance(member, Team) and member.kind == "sequential" else member


def free_name(wanted: str, members: Sequence[Member]) -> str:
    """A name for an agent that the architecture adds."""
    while any(legal_name(member.name) == legal_name(wanted) for member in members):
        wanted += "_lead"
    return wanted


def find(wanted: object, members: Sequence[Member], kind: str = "agent") -> Member:
    """The member that an option names, by itself or by its name."""
    name = wanted.name if isinstance(wanted, Member) else str(wanted)
    for member in members:
        if member.name == name:
            return member
    raise InputError.unknown(kind, name, (member.name for member in members))


def counted(option: str, value: object, least: int = 1) -> int:
    if not isinstance(value, int) or value < least:
        raise InputError(f"{option}={value!r} is not a count. Give a whole number of {least} or more.")
    return value


def rounds_for(members: Sequence[Member], rounds: int | None) -> int:
    """Where everyone speaks in every round, a large team gets one unless more are asked for."""
    return (2 if len(members) <= SMALL_TEAM else 1) if rounds is None else counted("rounds", rounds)


def coordinator(name: str, members: Sequence[Member], instructions: str) -> Agent:
    """An agent that an architecture adds. It hears the most, so it takes on its members' bound on memory."""
    memories = (m.memory for member in members for m in member.walk() if isinstance(m, Agent) and m.memory)
    memory = next((memory.without_reasoning() for memory in memories), None)
    return Agent(free_name(name, members), instructions=instructions, memory=memory)


def addresses(members: Iterable[Member], team: TurnContext) -> Audience:
    return tuple(address_of(member.name, team.address) for member in members)


def listed(members: Iterable[Member]) -> str:
    return "\n".join(f"- {member.name}: {member.description}".removesuffix(": ") for member in members)


def say(turn: TurnContext, sender: str, audience: Audience, text: str) -> Message:
    return turn.log.append(Message(sender=sender, audience=audience, text=encodable(text)))


async def reply_of(member: Member, turn: TurnContext) -> Answer:
    answer = await member.take_turn(turn)
    assert isinstance(answer, Answer), "the seat offers no routes"
    return answer


async def conclude(member: Member, team: TurnContext, role: Role = "coordinator") -> Outcome:
    """The turn that answers for the team. Every member hears it, so that the next turn can build on it."""
    reply_to = (team.address, *team.reply_to)
    return await member.take_turn(turn_for(member, team, reply_to=reply_to, handoffs=team.handoffs, role=role))


def passed_on(answer: Answer, sender: str, audience: Audience, turn: TurnContext) -> Answer:
    """The same answer, for those who did not hear it."""
    original = answer.message
    author = original.forwarded_from or original.sender
    message = Message(sender=sender, audience=audience, text=original.text, forwarded_from=author)
    return dataclasses.replace(answer, message=turn.log.append(message))


def note_failure(turn: TurnContext, error: Exception) -> str:
    """Put a member's failure on the record when the team goes on without it, and say what to tell the others."""
    status, reason = (error.status, error.reason) if isinstance(error, RunStopped) else ("agent_error", "crash")
    detail = encodable(str(error) if isinstance(error, RunStopped) else f"{type(error).__name__}: {error}")
    data = {"status": status, "reason": reason, "detail": detail}
    turn.log.append(Note(sender=turn.address, kind="failure", data=data))
    return f"{name_of(turn.address)} failed: {detail}"


async def report(member: Member, turn: TurnContext) -> Outcome | None:
    """The member's turn. If it fails by its own fault, those who would have heard its reply hear that instead."""
    try:
        return await member.take_turn(turn)
    except OWN_FAULTS as error:
        say(turn, SYSTEM, turn.reply_to, note_failure(turn, error))
        return None
