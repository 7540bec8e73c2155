"""One agent that holds every member's instructions and tools."""

import copy
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, cast

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Outcome
from scrimmage.core.conversation import TurnContext
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import Tool
from scrimmage.teams.base.team import Team, refuse_opaque, roster, turn_for
from scrimmage.util.errors import InputError

if TYPE_CHECKING:
    from scrimmage.agents.code.agent import CodeAgent


def single(
    agents: Iterable[Member], *, model: Model | str | None = None, name: str = "single", description: str = ""
) -> Team:
    """Merge the agents into one. A lone agent is left exactly as it is.

    It writes code if any of them does. It takes the most steps and the most frequent planning among them, and only
    the checks that all of them have, since a check on one domain's answers would refuse another's.
    """
    return merged_team("single", agents, model, name, description, lambda agent: agent)


def merged_team(
    kind: str,
    agents: Iterable[Member],
    model: Model | str | None,
    name: str,
    description: str,
    finish: Callable[[Agent], Member],
) -> Team:
    members = roster(agents)
    parts = list(dict.fromkeys(_agents_in(members)))
    agent = finish(parts[0] if len(parts) == 1 else _merged(parts, name, use_own_model=model is None))

    async def play(turn: TurnContext) -> Outcome:
        return await agent.take_turn(turn_for(agent, turn, reply_to=turn.reply_to, handoffs=turn.handoffs))

    model = model or next((member.model for member in members if isinstance(member, Team) and member.model), None)
    return Team(kind, [agent], play, name=name, description=description, model=model)


def _agents_in(members: Iterable[Member]) -> Iterator[Agent]:
    for member in members:
        if isinstance(member, Agent):
            yield member
        elif isinstance(member, Team):
            yield from _agents_in(member.members)
        else:
            refuse_opaque([member], "Merging agents takes their instructions and tools")
            raise InputError(f"single needs the instructions and tools of {member.name!r}, which it cannot see.")


def _merged(agents: list[Agent], name: str, *, use_own_model: bool) -> Agent:
    output_types = {agent.output_type for agent in agents}
    own = [agent.model for agent in agents if agent.model]
    unanimous = len(own) == len(agents) and len({model.identity() for model in own}) == 1
    steps = [agent.max_steps or 0 for agent in agents]
    coders = [cast("CodeAgent", agent) for agent in agents if agent.writes_code]
    return (type(coders[0]) if coders else Agent)(
        name=name,
        description="; ".join(agent.description or agent.name for agent in agents),
        instructions="\n\n".join(f"# {agent.name}\n\n{agent.instructions}" for agent in agents if agent.instructions),
        tools=[_owned(item, agent) for agent in agents for item in agent.all_tools],
        model=own[0] if own and (use_own_model or unanimous) else None,
        output_type=output_types.pop() if len(output_types) == 1 else None,
        memory=agents[0].memory if all(agent.memory == agents[0].memory for agent in agents) else None,
        max_steps=max(steps) if all(steps) else None,
        planning_interval=min((agent.planning_interval for agent in agents if agent.planning_interval), default=None),
        final_answer_checks=[
            check for check in agents[0].final_answer_checks if all(check in a.final_answer_checks for a in agents)
        ],
        **_code_options(coders),
    )


def _code_options(coders: "list[CodeAgent]") -> dict[str, Any]:
    if not coders:
        return {}
    if len({agent.sandbox for agent in coders}) > 1:
        raise InputError("single cannot merge code agents whose sandboxes differ. Give them all the same sandbox=.")
    imports = dict.fromkeys(name for agent in coders for name in agent.additional_authorized_imports)
    timeout = max(agent.timeout for agent in coders)
    return {"additional_authorized_imports": list(imports), "timeout": timeout, "sandbox": coders[0].sandbox}


def _owned(item: Tool, agent: Agent) -> Tool:
    item = copy.copy(item)
    item.owner = item.owner or agent.name
    return item
