"""A master calls workers as tools, each on a fresh thread with only its task."""

from collections.abc import Callable, Iterable
from typing import Any

from scrimmage import Agent, Model, Team
from scrimmage.teams.base import (
    Member,
    Outcome,
    TurnContext,
    free_name,
    roster,
    turn_for,
)

DELEGATE = (
    "You cannot handle requests yourself: each of your tools is an agent who can. An agent sees only the task you "
    "write and remembers nothing, so put in it all that the user has said and confirmed, with every name, id and "
    "value. The user cannot see its answer, so tell the user what it says, with every question, id and amount."
)


def as_tools(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    instructions: str = DELEGATE,
    tools: Iterable[Callable[..., Any]] = (),
    name: str = "as_tools",
    description: str = "",
) -> Team:
    """Build a team in which a master agent calls the members as tools.

    Workers called in one reply run at the same time.

    Args:
        agents: The members, which may be agents or other teams.
        model: The model for every agent that has none of its own.
        instructions: The master's system prompt.
        tools: The master's own tools, besides its workers.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    workers = [member.as_tool() for member in members]
    master = Agent(free_name("master", members), instructions=instructions, tools=[*workers, *tools])

    async def play(turn: TurnContext) -> Outcome:
        return await master.take_turn(
            turn_for(master, turn, reply_to=turn.reply_to, handoffs=turn.handoffs, role="coordinator")
        )

    return Team("as_tools", members, play, lead=master, name=name, description=description, model=model)
