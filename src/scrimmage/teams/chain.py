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

ADVICE = "Do the part of the user's request that falls to you, if any. Afterwards you can pass the rest to one of them."
WHO_NEXT = (
    "Who should carry on with the latest request? Your neighbours:\n{agents}\n"
    'Answer in JSON, with the "next" agent and its "task". If nothing is left to do, "next" is "{nobody}".'
)
WHOLE_TASK = "Do the part of the latest request that falls to you, if any."
MAX_UNREADABLE = 2
"""After so many such choices in a row, nobody is asked: the work goes round those who have not had a turn."""


@Team.builder
def chain(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    edges: Iterable[Sequence[Member | str]] | None = None,
    start: Member | str | None = None,
    rounds: int | None = None,
    turns: int | None = None,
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
        rounds: Another name for `turns`, since each turn is logged as a round. It wins if both are given.
        turns: The most turns for one message. By default, as many as `graph` gives: two for each agent, and one for
            each of more than five.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    refuse_foreign(members, "chain has each member choose the next in JSON")
    first = members[0] if start is None else find(start, members, "start agent")
    links = AgentGraph(members, edges)
    links.check_connected(first)
    most = len(members) * (2 if len(members) <= 5 else 1) if turns is None else check_count("turns", turns)
    most = most if rounds is None else check_count("rounds", rounds)
    lead = coordinator("coordinator", members)

    async def play(turn: TurnContext) -> Outcome:
        if links.log_once("chain", turn):
            links.introduce(turn, ADVICE)
        path, unreadable = [first], 0
        answers: dict[Member, object] = dict.fromkeys(members)
        while True:
            turn.log.append(Round(sender=turn.address, number=len(path)))
            its_turn = turn_for(path[-1], turn, reply_to=addresses([lead], turn))
            answer = answers[path[-1]] = await try_turn(path[-1], its_turn)
            neighbours = links.neighbours(path[-1]) if len(path) < most else ()
            choice = await _next(path[-1], neighbours, its_turn) if unreadable < MAX_UNREADABLE else None
            unreadable = 0 if choice else unreadable + 1
            successor, task = choice or (next((other for other in neighbours if other not in path), None), WHOLE_TASK)
            if successor is None:
                return await conclude(lead, turn, answers=answers)
            (to,) = addresses([successor], turn)
            turn.log.append(Handoff(sender=its_turn.address, to=to))
            result = f"{answer.message.text}\n\n" if isinstance(answer, Answer) and answer.message.text else ""
            say(turn, its_turn.address, (to,), f"{result}Your task: {task}")
            path.append(successor)

    team = Team("chain", members, play, lead=lead, first=first, name=name, description=description, model=model)
    return team.not_made_for(**_unsuited(most)) if len(members) > 1 else team


def _unsuited(turns: int) -> dict[str, str]:
    if turns == 1:
        kinds = ["one_step", "two_domains", "dependent_steps", "answer_rule", "typed_answer"]
        return dict.fromkeys(kinds, "only the first agent gets a turn")
    return {"dependent_steps": "it has too few turns to come back to an agent"} if turns == 2 else {}


async def _next(holder: Member, neighbours: Sequence[Member], turn: TurnContext) -> tuple[Member | None, str] | None:
    """Who the holder passes the work to, if anyone, and their task. None if its choice cannot be read."""
    if not neighbours:
        return None, ""

    def read(data: dict[str, Any]) -> tuple[Member | None, str]:
        name = data.get("next", "")
        successor = None if name is None or str(name).lower() == nobody else named(name, neighbours)
        return successor, str(data.get("task") or WHOLE_TASK)

    nobody = free_name("nobody", neighbours)
    question = WHO_NEXT.format(agents=listed(neighbours), nobody=nobody)
    return await decide(holder, turn, question, {"next": one_of(neighbours, nobody), "task": {"type": "string"}}, read)
