"""Every agent acts in every round, and talks only to its neighbours."""

from collections.abc import Iterable, Sequence
from typing import Any

from scrimmage import Model, Team, ToolError
from scrimmage.events import Round
from scrimmage.teams.base import (
    SYSTEM,
    AgentGraph,
    HandoffRequest,
    HandoffTool,
    Member,
    Outcome,
    TurnContext,
    addresses,
    check_count,
    conclude,
    coordinator,
    decide,
    named,
    one_of,
    refuse_foreign,
    roster,
    say,
    try_turn,
    turn_for,
)

ADVICE = "They hear your replies. Do the part of the user's request that falls to you, if any."
IN_PRIVATE = "{name} said that in private, and alone will hear your answer."
IS_DONE = 'Do the agents\' replies answer the request, or need a reply from the user? Answer in JSON, with "done".'


@Team.builder
def graph(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    edges: Iterable[Sequence[Member | str]] | None = None,
    rounds: int | None = None,
    talks: int = 2,
    name: str = "graph",
    description: str = "",
) -> Team:
    """Build a team whose agents act in rounds, and hear only their neighbours.

    Agents act in order. A coordinator, who only listens, ends the rounds and answers the user.

    Args:
        agents: The members, which may be agents or other teams.
        model: The model for every agent that has none of its own.
        edges: Who hears whom, in both directions. By default everyone is linked to everyone.
        rounds: The most rounds for one message: by default two, and one for more than five agents.
        talks: How often in its turn an agent may put a private message to a neighbour, and get the answer.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    links = AgentGraph(members, edges)
    links.check_connected(members[0])
    last_round = (2 if len(members) <= 5 else 1) if rounds is None else check_count("rounds", rounds)
    if check_count("talks", talks, least=0):
        refuse_foreign(members, "graph gives each member a tool to talk to neighbours", "Pass talks=0", handoffs=True)
    lead = coordinator("coordinator", members)
    neighbours = {member: links.neighbours(member) for member in members}
    handoffs = {member: (_talk_tool(others),) if others else () for member, others in neighbours.items()}

    async def act(member: Member, team: TurnContext) -> object:
        audience = addresses([*neighbours[member], lead], team)
        for left in range(talks, -1, -1):
            turn = turn_for(member, team, reply_to=audience, handoffs=handoffs[member] if left else ())
            outcome = await try_turn(member, turn)
            if not isinstance(outcome, list):
                return outcome
            assert isinstance(outcome[0].to, tuple)
            neighbour, text = outcome[0].to
            other = turn_for(neighbour, team, reply_to=(turn.address,))
            say(team, turn.address, (other.address,), text)  # Its author remembers it as the call that it made.
            say(team, SYSTEM, (other.address,), IN_PRIVATE.format(name=member.name))
            await try_turn(neighbour, other)
        return None

    async def play(turn: TurnContext) -> Outcome:
        if links.log_once("graph", turn):
            links.introduce(turn, ADVICE)
        lead_turn = turn_for(lead, turn, reply_to=(), role="coordinator")
        answers: dict[Member, object] = {}
        for number in range(1, last_round + 1):
            turn.log.append(Round(sender=turn.address, number=number))
            for member in members:
                answers[member] = await act(member, turn)
            if number == last_round:
                break
            if await decide(lead, lead_turn, IS_DONE, {"done": {"type": "boolean"}}, _is_done) is not False:
                break
        return await conclude(lead, turn, answers=answers)

    team = Team("graph", members, play, lead=lead, name=name, description=description, model=model)
    if last_round == 1 and not talks:
        return team.not_made_for(dependent_steps="one round leaves no turn for the second step")
    return team


def _is_done(data: dict[str, Any]) -> object:
    if "done" not in data:
        raise ToolError('"done" must be true or false.')
    return data["done"]


def _talk_tool(neighbours: Sequence[Member]) -> HandoffTool:
    async def talk_to(agent: object = "", message: object = "", **ignored: Any) -> HandoffRequest:
        try:
            neighbour = named(agent, neighbours)
        except ToolError as problem:
            raise ToolError(f"you can talk only to your neighbours, and {problem}") from None
        if not (isinstance(message, str) and message.strip()):
            raise ToolError("the message must be text, and not empty.")
        return HandoffRequest(handoff, (neighbour, message), f"Sent. {neighbour.name}'s answer follows.")

    fields = {"agent": one_of(neighbours), "message": {"type": "string"}}
    handoff = HandoffTool(
        talk_to,
        name="talk_to",
        description="Say something to one neighbour in private, and get the answer.",
        parameters={"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False},
        exclusive=True,
        result="shared",
    )
    return handoff
