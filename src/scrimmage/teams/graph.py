"""Every agent acts in every round, and talks only to its neighbours."""

from collections.abc import Iterable, Sequence
from typing import Any

from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core.addresses import SYSTEM
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.events import Round
from scrimmage.core.model import Model
from scrimmage.core.tools.handoff import HandoffRequest, HandoffTool
from scrimmage.teams.base.agent_graph import AgentGraph, Edges
from scrimmage.teams.base.decisions import FLAG, TEXT, Unusable, decide, flag, named, one_of, record
from scrimmage.teams.base.team import (
    REPORT,
    Team,
    addresses,
    conclude,
    coordinator,
    counted,
    refuse_opaque,
    report,
    roster,
    rounds_for,
    say,
    speaker_of,
    turn_for,
)

ADVICE = "They hear your replies. Do the part of the user's request that falls to you, if any."
IN_PRIVATE = "{name} said that in private, and alone will hear your answer."
IS_DONE = 'Do the agents\' replies answer the request, or need a reply from the user? Answer in JSON, with "done".'


def graph(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    edges: Edges | None = None,
    rounds: int | None = None,
    talks: int = 2,
    name: str = "graph",
    description: str = "",
) -> Team:
    """Agents act in order. A coordinator, who only listens, ends the rounds and answers the user.

    Args:
        edges: Who hears whom, in both directions. By default everyone is linked to everyone.
        rounds: The most rounds for one message: by default two, and one for more than five agents.
        talks: How often in its turn an agent may put a private message to a neighbour, and get the answer.
    """
    members = roster(agents)
    links = AgentGraph(members, edges)
    links.check_connected(members[0])
    last_round = rounds_for(members, rounds)
    if counted("talks", talks, least=0):
        refuse_opaque(map(speaker_of, members), "graph gives each member a tool to talk to neighbours", "Pass talks=0")
    lead = coordinator("coordinator", members, REPORT)
    neighbours = {member: links.neighbours(member) for member in members}
    handoffs = {member: (_talk_route(others),) if others else () for member, others in neighbours.items()}

    async def act(member: Member, team: TurnContext) -> None:
        audience = addresses([*neighbours[member], lead], team)
        for left in range(talks, -1, -1):
            turn = turn_for(member, team, reply_to=audience, handoffs=handoffs[member] if left else ())
            outcome = await report(member, turn)
            if outcome is None or isinstance(outcome, Answer):
                return
            assert isinstance(outcome[0].to, tuple)
            neighbour, text = outcome[0].to
            other = turn_for(neighbour, team, reply_to=(turn.address,))
            say(team, turn.address, (other.address,), text)  # Its author remembers it as the call that it made.
            say(team, SYSTEM, (other.address,), IN_PRIVATE.format(name=member.name))
            await report(neighbour, other)

    async def play(turn: TurnContext) -> Outcome:
        if links.put_on_record("graph", turn):
            links.introduce(turn, ADVICE)
        desk = turn_for(lead, turn, reply_to=(), role="coordinator")
        for number in range(1, last_round + 1):
            turn.log.append(Round(sender=turn.address, number=number))
            for member in members:
                await act(member, turn)
            if number == last_round:
                break
            if await decide(lead, desk, IS_DONE, {"done": FLAG}, lambda data: flag(data, "done")) is not False:
                break
        return await conclude(lead, turn)

    return Team("graph", members, play, lead=lead, name=name, description=description, model=model)


def _talk_route(neighbours: Sequence[Member]) -> HandoffTool:
    async def talk_to(agent: object = "", message: object = "", **ignored: Any) -> HandoffRequest:
        try:
            neighbour = named(agent, neighbours)
        except Unusable as problem:
            raise ToolError(f"you can talk only to your neighbours, and {problem}") from None
        if not (isinstance(message, str) and message.strip()):
            raise ToolError("the message must be text, and not empty.")
        return HandoffRequest(handoff, (neighbour, message), f"Sent. {neighbour.name}'s answer follows.")

    handoff = HandoffTool(
        talk_to,
        name="talk_to",
        description="Say something to one neighbour in private, and get the answer.",
        parameters=record(agent=one_of(neighbours), message=TEXT),
        exclusive=True,
        result="shared",
    )
    return handoff
