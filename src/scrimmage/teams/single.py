"""One agent that holds every member's instructions and tools."""

import copy
from collections.abc import Iterable, Iterator

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Outcome
from scrimmage.core.conversation import Seat
from scrimmage.core.errors import InputError
from scrimmage.core.model import Model
from scrimmage.core.tools import Tool
from scrimmage.teams.team import Team, roster, seat_for


def single(
    agents: Iterable[Member], *, model: Model | str | None = None, name: str = "single", description: str = ""
) -> Team:
    """Merge the agents into one. A lone agent is left exactly as it is."""
    members = roster(agents)
    parts = list(dict.fromkeys(_agents_in(members)))
    agent = parts[0] if len(parts) == 1 else _merged(parts, name, use_own_model=model is None)

    async def play(seat: Seat) -> Outcome:
        return await agent.turn(seat_for(agent, seat, reply_to=seat.reply_to, routes=seat.routes))

    model = model or next((member.model for member in members if isinstance(member, Team) and member.model), None)
    return Team("single", [agent], play, name=name, description=description, model=model)


def _agents_in(members: Iterable[Member]) -> Iterator[Agent]:
    for member in members:
        if isinstance(member, Agent):
            yield member
        elif isinstance(member, Team):
            yield from _agents_in(member.members)
        else:
            raise InputError(f"single needs the instructions and tools of {member.name!r}, which it cannot see.")


def _merged(agents: list[Agent], name: str, *, use_own_model: bool) -> Agent:
    output_types = {agent.output_type for agent in agents}
    own = [agent.model for agent in agents if agent.model]
    unanimous = len(own) == len(agents) and len({model.identity() for model in own}) == 1
    return Agent(
        name=name,
        description="; ".join(agent.description or agent.name for agent in agents),
        instructions="\n\n".join(f"# {agent.name}\n\n{agent.instructions}" for agent in agents if agent.instructions),
        tools=[_owned(item, agent) for agent in agents for item in agent.tools],
        model=own[0] if own and (use_own_model or unanimous) else None,
        output_type=output_types.pop() if len(output_types) == 1 else None,
    )


def _owned(item: Tool, agent: Agent) -> Tool:
    item = copy.copy(item)
    item.owner = item.owner or agent.name
    return item
