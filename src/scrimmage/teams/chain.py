"""One agent works at a time, and chooses the neighbour who goes next."""

from collections.abc import Iterable, Sequence
from typing import Any

from scrimmage import Model, Team
from scrimmage.events import Handoff, Round
from scrimmage.teams.base import (
    AgentGraph,
    Answer,
    Member,
    Outcome,
    TurnContext,
    addresses,
    check_count,
    conclude,
    coordinator,
    decide,
    find,
    free_name,
    listed,
    named,
    one_of,
    refuse_foreign,
    roster,
    say,
    try_turn,
    turn_for,
)

WHO_NEXT = (
    "Who should carry on with the latest request? Your neighbours:\n{agents}\n"
    'Answer in JSON, with the "next" agent and its "task". If nothing is left to do, "next" is "{nobody}".'
)
WHOLE_TASK = "Do the part of the latest request that falls to you, if any."


def chain(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    edges: Iterable[Sequence[Member | str]] | None = None,
    start: Member | str | None = None,
    rounds: int = 4,
    name: str = "chain",
    description: str = "",
) -> Team:
    """Build a team that works one agent at a time, each choosing who goes next.

    Each agent gets its predecessor's result and a task. A coordinator hears every result and answers the user.

    Args:
        agents: The members, which may be agents or other teams.
        model: The model for every agent that has none of its own.
        edges: Who may pass work to whom, in both directions. By default everyone is linked to everyone.
        start: Who begins on each message, by default the first.
        rounds: The most agents that work on one message. Each one's turn is a round.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    refuse_foreign(members, "chain has each member choose the next in JSON")
    first = members[0] if start is None else find(start, members, "start agent")
    links = AgentGraph(members, edges)
    links.check_connected(first)
    check_count("rounds", rounds)
    lead = coordinator("coordinator", members)

    async def play(turn: TurnContext) -> Outcome:
        links.log_once("chain", turn)
        path = [first]
        while True:
            turn.log.append(Round(sender=turn.address, number=len(path)))
            its_turn = turn_for(path[-1], turn, reply_to=addresses([lead], turn))
            answer = await try_turn(path[-1], its_turn)
            successor, task = (
                await _next(path, links.neighbours(path[-1]), its_turn) if len(path) < rounds else (None, "")
            )
            if successor is None:
                return await conclude(lead, turn)
            (to,) = addresses([successor], turn)
            turn.log.append(Handoff(sender=its_turn.address, to=to))
            result = f"{answer.message.text}\n\n" if isinstance(answer, Answer) and answer.message.text else ""
            say(turn, its_turn.address, (to,), f"{result}Your task: {task}")
            path.append(successor)

    return Team("chain", members, play, lead=lead, name=name, description=description, model=model)


async def _next(path: list[Member], neighbours: Sequence[Member], turn: TurnContext) -> tuple[Member | None, str]:
    """The holder's choice. When that cannot be read, the first neighbour who has not had a turn."""
    if not neighbours:
        return None, ""

    def read(data: dict[str, Any]) -> tuple[Member | None, str]:
        name = data.get("next", "")
        successor = None if name is None or str(name).lower() == nobody else named(name, neighbours)
        return successor, str(data.get("task") or WHOLE_TASK)

    nobody = free_name("nobody", neighbours)
    question = WHO_NEXT.format(agents=listed(neighbours), nobody=nobody)
    choice = await decide(
        path[-1], turn, question, {"next": one_of(neighbours, nobody), "task": {"type": "string"}}, read
    )
    return choice or (next((member for member in neighbours if member not in path), None), WHOLE_TASK)
