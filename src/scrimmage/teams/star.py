"""A planner shares out the work in rounds, and answers from the workers' reports."""

from collections.abc import Iterable

from scrimmage.agents.member import Member
from scrimmage.agents.memory.context_window import joined
from scrimmage.agents.turn import Outcome
from scrimmage.core.conversation import TurnContext
from scrimmage.core.model import Model
from scrimmage.teams.base.agent_graph import AgentGraph, Edges
from scrimmage.teams.base.hierarchy import direct
from scrimmage.teams.base.planners import Manager, PlannerName, planner_named
from scrimmage.teams.base.team import REPORT, Team, conclude, coordinator, counted, listed, roster

PLAN = "You plan the work of a team of agents. You cannot do any of it yourself."


def star(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    planner: PlannerName = "vanilla",
    rounds: int = 2,
    edges: Edges = (),
    name: str = "star",
    description: str = "",
) -> Team:
    """Workers hear the user and the planner, never each other. Those of one round work at the same time.

    Args:
        planner: How plans are made.
        rounds: The most plans for one message from the user.
        edges: Relationships among the workers, which the planner is told.
    """
    members = roster(agents)
    links = AgentGraph(members, edges or ())
    lead = coordinator("planner", members, REPORT)
    profiles = joined(listed(members), links.relations())
    manager = Manager(lead, planner_named(planner), members, profiles, is_added=True, instructions=PLAN)
    counted("rounds", rounds)

    async def play(turn: TurnContext) -> Outcome:
        links.put_on_record("star", turn)
        await direct(manager, {}, turn, rounds)
        return await conclude(lead, turn)

    return Team("star", members, play, lead=lead, name=name, description=description, model=model)
