"""The active agent answers the user, and stays active until it hands off."""

from collections.abc import Iterable

from scrimmage.agents.agent import Agent, Tools
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core.addresses import address_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Handoff
from scrimmage.core.model import Model
from scrimmage.teams.base.handoffs import handoff_tool
from scrimmage.teams.base.team import Team, find, free_name, refuse_opaque, roster, speaker_of, teammates, turn_for

TRIAGE = (
    "You are the front desk. You cannot handle requests yourself: call the tool of the agent who can, at once, "
    "without asking for details. Speak to the user only when you cannot tell which agent that is."
)


def swarm(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    start: Member | str | None = None,
    instructions: str = TRIAGE,
    tools: Tools = (),
    handoff_prefix: str = "transfer_to_",
    name: str = "swarm",
    description: str = "",
) -> Team:
    """Every member can hand off to every other, and all see the whole conversation, tool calls included.

    Args:
        start: The member that speaks first. Without one, a triage agent is added.
        instructions: The triage agent's.
        tools: The triage agent's, besides its handoffs.
    """
    members = roster(agents)
    refuse_opaque(map(speaker_of, members), "swarm gives each member handoff tools")
    triage = None if start else Agent(free_name("triage", members), instructions=instructions, tools=tools)
    first = triage or find(start, members, "start agent")
    everyone = (triage, *members) if triage else members
    by_member = {member: handoff_tool(member, handoff_prefix, exclusive=True) for member in members}
    offered = {m: tuple(handoff for to, handoff in by_member.items() if to is not m) for m in everyone}

    async def play(turn: TurnContext) -> Outcome:
        addresses = {address_of(member.name, turn.address): member for member in members}
        earlier = (event for event in reversed(turn.log.events) if isinstance(event, Handoff))
        active = next((addresses[event.to] for event in earlier if event.to in addresses), first)
        while True:
            place = turn_for(
                active,
                turn,
                reply_to=(turn.address, *turn.reply_to),
                overheard_by=teammates(active, turn, everyone),
                handoffs=offered[active] + turn.handoffs,
                role="coordinator" if active is triage else "worker",
            )
            outcome = await active.take_turn(place)
            if isinstance(outcome, Answer) or outcome[0].handoff not in offered[active]:
                return outcome
            active = next(member for member in members if member is outcome[0].to)
            turn.log.append(Handoff(sender=place.address, to=address_of(active.name, turn.address)))

    return Team("swarm", members, play, lead=triage, name=name, description=description, model=model)
