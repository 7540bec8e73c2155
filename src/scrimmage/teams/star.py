"""A planner shares out the work in rounds, and answers from the workers' reports."""

from collections.abc import Iterable, Sequence
from typing import Literal

from scrimmage import Model, Team
from scrimmage.teams.base import (
    AgentGraph,
    Manager,
    Member,
    Outcome,
    TurnContext,
    check_count,
    conclude,
    coordinator,
    listed,
    roster,
)

PLAN = "You plan the work of a team of agents. You cannot do any of it yourself."


@Team.builder
def star(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    planner: Literal["vanilla", "cot", "group_discussion", "cognitive"] = "vanilla",
    rounds: int = 2,
    edges: Iterable[Sequence[Member | str]] = (),
    name: str = "star",
    description: str = "",
) -> Team:
    """Build a team in which a planner assigns work in rounds, and answers from the reports.

    Workers hear the user and the planner, never each other. Those of one round work at the same time.

    Args:
        agents: The members, which may be agents or other teams.
        model: The model for every agent that has none of its own.
        planner: How plans are made.
        rounds: The most plans for one message from the user.
        edges: Relationships among the workers, which the planner is told.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    links = AgentGraph(members, edges or ())
    lead = coordinator("planner", members)
    profiles = "\n\n".join(filter(None, [listed(members), links.relations()]))
    manager = Manager(lead, planner, members, profiles, is_added=True, instructions=PLAN)
    check_count("rounds", rounds)

    async def play(turn: TurnContext) -> Outcome:
        links.log_once("star", turn)
        return await conclude(lead, turn, answers=await manager.direct(turn, rounds))

    team = Team("star", members, play, lead=lead, name=name, description=description, model=model)
    return team.not_made_for(dependent_steps="one round leaves no turn for the second step") if rounds == 1 else team
