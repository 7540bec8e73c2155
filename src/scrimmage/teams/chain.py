"""One agent works at a time, and chooses the neighbour who goes next."""

from collections.abc import Iterable, Sequence

from scrimmage.agents.member import Member
from scrimmage.agents.memory.context_window import joined
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Handoff, Round
from scrimmage.core.model import Model
from scrimmage.teams.base.agent_graph import AgentGraph, Edges
from scrimmage.teams.base.decisions import TEXT, Json, decide, named_or_nobody, nobody_among, one_of
from scrimmage.teams.base.planners import WHOLE_TASK
from scrimmage.teams.base.team import (
    REPORT,
    Team,
    addresses,
    conclude,
    coordinator,
    counted,
    find,
    listed,
    refuse_opaque,
    report,
    roster,
    say,
    turn_for,
)

WHO_NEXT = (
    "Who should carry on with the latest request? Your neighbours:\n{agents}\n"
    'Answer in JSON, with the "next" agent and its "task". If nothing is left to do, "next" is "{nobody}".'
)


def chain(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    edges: Edges | None = None,
    start: Member | str | None = None,
    rounds: int = 4,
    name: str = "chain",
    description: str = "",
) -> Team:
    """Each agent gets its predecessor's result and a task. A coordinator hears every result and answers the user.

    Args:
        edges: Who may pass work to whom, in both directions. By default everyone is linked to everyone.
        start: Who begins on each message, by default the first.
        rounds: The most agents that work on one message. Each one's turn is a round.
    """
    members = roster(agents)
    refuse_opaque(members, "chain has each member choose the next in JSON")
    first = members[0] if start is None else find(start, members, "start agent")
    links = AgentGraph(members, edges)
    links.check_connected(first)
    counted("rounds", rounds)
    lead = coordinator("coordinator", members, REPORT)

    async def play(turn: TurnContext) -> Outcome:
        links.put_on_record("chain", turn)
        path = [first]
        while True:
            turn.log.append(Round(sender=turn.address, number=len(path)))
            place = turn_for(path[-1], turn, reply_to=addresses([lead], turn))
            answer = await report(path[-1], place)
            successor, task = await _next(path, links.neighbours(path[-1]), place) if len(path) < rounds else (None, "")
            if successor is None:
                return await conclude(lead, turn)
            (to,) = addresses([successor], turn)
            turn.log.append(Handoff(sender=place.address, to=to))
            result = answer.message.text if isinstance(answer, Answer) else ""
            say(turn, place.address, (to,), joined(result, f"Your task: {task}"))
            path.append(successor)

    return Team("chain", members, play, lead=lead, name=name, description=description, model=model)


async def _next(path: list[Member], neighbours: Sequence[Member], turn: TurnContext) -> tuple[Member | None, str]:
    """The holder's choice. When that cannot be read, the first neighbour who has not had a turn."""
    if not neighbours:
        return None, ""

    def read(data: Json) -> tuple[Member | None, str]:
        return named_or_nobody(data, neighbours), str(data.get("task") or WHOLE_TASK)

    nobody = nobody_among(neighbours)
    question = WHO_NEXT.format(agents=listed(neighbours), nobody=nobody)
    choice = await decide(path[-1], turn, question, {"next": one_of(neighbours, nobody), "task": TEXT}, read)
    return choice or (next((member for member in neighbours if member not in path), None), WHOLE_TASK)
