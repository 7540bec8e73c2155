"""One agent that starts with a single tool, by which it loads instructions and other tools as it needs them."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.agents.memory.context_window import joined
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core.conversation import Context, TurnContext
from scrimmage.core.events import Note
from scrimmage.core.model import Model
from scrimmage.core.tools.handoff import HandoffRequest, HandoffTool
from scrimmage.teams.base.team import Team, roster, turn_for
from scrimmage.teams.single import single
from scrimmage.util.errors import InputError

LOADED = "loaded"

Load = Mapping[str, Sequence[int]]
"""Agents' names, each with the positions of some of its tools. An agent's instructions come with its name."""


def domains(kind: str, agents: Iterable[Member]) -> tuple[Agent, ...]:
    """The agents, taken out of any teams that they are in."""

    def inside(members: Iterable[Member]) -> Iterator[Agent]:
        for member in members:
            if isinstance(member, Team):
                yield from inside(member.members)
            elif isinstance(member, Agent) and not member.opaque:
                yield member
            else:
                raise InputError(
                    f"{kind} needs the instructions and tools of {member.name!r}, which it cannot see. "
                    "Leave it out, or use switchboard."
                )

    return cast("tuple[Agent, ...]", roster(dict.fromkeys(inside(roster(agents)))))


def loader(
    name: str, description: str, parameter: str, schema: Any, find: Callable[[str], tuple[Load, str]]
) -> HandoffTool:
    """`find` turns the argument into what to load, and what to tell the model."""

    async def load(context: Context[Any], **arguments: Any) -> HandoffRequest:
        found, note = find(str(arguments.get(parameter) or ""))
        context.turn.log.append(Note(sender=context.turn.address, kind=LOADED, data=found))
        return HandoffRequest(
            copy.copy(handoff), None, note
        )  # One route is taken once a reply, and a reply may load twice.

    parameters = {"type": "object", "properties": {parameter: schema}, "required": [parameter]}
    handoff = HandoffTool(
        load, name=name, description=description, parameters=parameters, exclusive=False, result="shared"
    )
    return handoff


def loading_team(
    kind: str,
    members: Sequence[Member],
    instructions: str,
    handoff: HandoffTool,
    at_first: Load,
    *,
    model: Model | str | None,
    name: str,
    description: str,
) -> Team:
    """It is `single` in all but what it is shown."""
    parts = {agent.name: agent for agent in domains(kind, members)}
    whole = single(members, model=model, name=name, description=description)
    bare = _merged(whole).replace(name=name, instructions=instructions, tools=(), managed_agents=())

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
        merged = _merged(single(some))
        return bare.replace(instructions=joined(instructions, merged.instructions), tools=merged.tools)

    async def play(turn: TurnContext) -> Outcome:
        place = turn_for(bare, turn, reply_to=turn.reply_to, handoffs=(handoff, *turn.handoffs))
        while True:
            outcome = await equipped([at_first, *turn.log.notes(LOADED, place.address)]).take_turn(place)
            if isinstance(outcome, Answer):
                return outcome
            if outward := [request for request in outcome if request.handoff in turn.handoffs]:
                return outward

    # Drawn, and merged by any team that holds it, as the one agent with everything loaded.
    everything = _merged(whole).replace(name=name)
    return Team(kind, [everything], play, name=name, description=whole.description, model=whole.model)


def _merged(team: Team) -> Agent:
    return cast(Agent, team.members[0])
