"""Teams that are one agent made from many: with everything at once, or loading it as needed."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, cast

from scrimmage.agents.agent import Agent
from scrimmage.agents.instructions import join_instructions
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core import notes
from scrimmage.core.conversation import Context, TurnContext
from scrimmage.core.model import Model
from scrimmage.core.tools.handoff import HandoffRequest, HandoffTool
from scrimmage.core.tools.tool import Tool
from scrimmage.teams.base.members import refuse_foreign, roster
from scrimmage.teams.base.team import Team
from scrimmage.teams.base.turns import turn_for
from scrimmage.util.errors import InputError

if TYPE_CHECKING:
    from scrimmage.agents.code.agent import CodeAgent

Load = Mapping[str, Sequence[int]]


def flatten(kind: str, agents: Iterable[Member]) -> list[Agent]:
    """The `agents`, each once, taken out of any teams. One that cannot be merged is refused in the name of `kind`."""

    def inside(members: Iterable[Member]) -> Iterator[Agent]:
        for member in members:
            if isinstance(member, Team):
                yield from inside(member.members)
            elif isinstance(member, Agent) and not member.opaque:
                yield member
            else:
                need = f"{kind} needs the instructions and tools of {member.name!r}"
                refuse_foreign([member], need)
                raise InputError(f"{need}, which it cannot see. Leave it out, or use switchboard.")

    return list(dict.fromkeys(inside(roster(agents))))


def merged_team(
    kind: str,
    agents: Iterable[Member],
    finish: Callable[[Agent], Member] = lambda agent: agent,
    *,
    model: Model | str | None,
    name: str,
    description: str,
) -> Team:
    """A team of one agent, merged from the `agents` as `single` does, and then changed by `finish`.

    `kind`, `model`, `name` and `description` are as for `Team`.
    """
    members = roster(agents)
    agent = finish(_merged(flatten(kind, members), name, use_own_model=model is None))

    async def play(turn: TurnContext) -> Outcome:
        return await agent.take_turn(turn_for(agent, turn, reply_to=turn.reply_to, handoffs=turn.handoffs))

    model = model or next((member.model for member in members if isinstance(member, Team) and member.model), None)
    return _with_guards(Team(kind, [agent], play, name=name, description=description, model=model), members)


def _with_guards(team: Team, merged: Iterable[Member]) -> Team:
    """The guards of the teams that were merged cover the whole, since no part of it is theirs alone any more."""
    for member in merged:
        if isinstance(member, Team):
            team.guards += member.guards
            _with_guards(team, member.members)
    return team


def loading_team(
    kind: str,
    agents: Sequence[Member],
    instructions: str,
    loader: Tool,
    at_first: Mapping[str, Sequence[int]] = {},
    *,
    purpose: Literal["handoff", "search"] = "handoff",
    model: Model | str | None,
    name: str,
    description: str,
) -> Team:
    """A team of one agent that loads the instructions and tools of others when it needs them.

    `kind`, `model`, `name` and `description` are as for `Team`.

    Args:
        agents: Whose instructions and tools can be loaded.
        instructions: What the agent starts with.
        loader: Its first tool. The function returns what to load, and the text for the model. What to load maps
            agents' names to positions in their `all_tools`. An agent's instructions come with its name.
        at_first: What is loaded from the start.
        purpose: For forecasts: whether the loader's argument names an agent, or is a search.
    """
    parts = {agent.name: agent for agent in flatten(kind, roster(flatten(kind, agents)))}
    whole = merged_team(kind, agents, model=model, name=name, description=description)
    # The team is drawn, and merged by any team that holds it, as the one agent with everything loaded.
    everything = cast(Agent, whole.members[0]).replace(name=name)
    bare = everything.replace(instructions=instructions, tools=(), managed_agents=())

    async def load(context: Context[Any], **arguments: Any) -> HandoffRequest:
        found, text = loader(*(str(arguments.get(key) or "") for key in loader.parameters["properties"]))
        context.turn.log.append(notes.LOADED.note(context.turn.address, found))
        return HandoffRequest(copy.copy(handoff), None, text)  # A reply takes each handoff once, and may load twice.

    handoff = HandoffTool(
        load,
        name=loader.name,
        description=loader.description,
        parameters=loader.parameters,
        exclusive=False,
        result="shared",
        purpose=purpose,
    )

    def equipped(loads: Iterable[Load]) -> Agent:
        held: dict[str, dict[int, None]] = {}
        for load in loads:
            for owner, positions in load.items():
                held.setdefault(owner, {}).update(dict.fromkeys(positions))
        if not held:
            return bare
        some = (
            Agent(owner, "", parts[owner].instructions, [parts[owner].all_tools[at] for at in positions])
            for owner, positions in held.items()
        )
        merged = _merged(list(some), name, use_own_model=False)
        return bare.replace(instructions=join_instructions(instructions, merged.instructions), tools=merged.tools)

    async def play(turn: TurnContext) -> Outcome:
        own = turn_for(bare, turn, reply_to=turn.reply_to, handoffs=(handoff, *turn.handoffs))
        while True:
            outcome = await equipped([at_first, *notes.LOADED.read(turn.log.events, own.address)]).take_turn(own)
            if isinstance(outcome, Answer):
                return outcome
            if outward := [request for request in outcome if request.handoff in turn.handoffs]:
                return outward

    team = Team(kind, [everything], play, name=name, description=whole.description, model=whole.model)
    return _with_guards(team, agents)


def _merged(agents: list[Agent], name: str, *, use_own_model: bool) -> Agent:
    if len(agents) == 1:
        return agents[0]
    output_types = {agent.output_type for agent in agents}
    own = [agent.model for agent in agents if agent.model]
    unanimous = len(own) == len(agents) and len({model.identity() for model in own}) == 1
    steps = [agent.max_steps or 0 for agent in agents]
    coders = [cast("CodeAgent", agent) for agent in agents if agent.writes_code]
    return (type(coders[0]) if coders else Agent)(
        name=name,
        description="; ".join(agent.description or agent.name for agent in agents),
        instructions=join_instructions(
            *(join_instructions(f"# {agent.name}", agent.instructions) for agent in agents if agent.instructions)
        ),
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
