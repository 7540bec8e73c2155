"""A master calls workers as tools, each on a fresh thread with only its task."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

from scrimmage import Model, Result, Team, Tool
from scrimmage.events import Message
from scrimmage.teams.base import Answer, Member, Outcome, TurnContext, conclude, coordinator, roster

DELEGATE = (
    "You cannot handle requests yourself: each of your tools is an agent who can. An agent sees only the task you "
    "write and remembers nothing, so put in it all that the user has said and confirmed, with every name, id and "
    "value. The user cannot see its answer, so send it on with forward_message. Write your own reply only to combine "
    "several answers, with every question, id and amount."
)

# The master's tools are built once, and serve many conversations at the same time.
_answers: ContextVar[dict[Member, Answer | None]] = ContextVar("answers")


@Team.builder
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
    master = coordinator("master", members, instructions, [*map(_as_tool, members), *tools])

    async def play(turn: TurnContext) -> Outcome:
        answers: dict[Member, Answer | None] = dict.fromkeys(members)
        token = _answers.set(answers)
        try:
            return await conclude(master, turn, answers=answers)
        finally:
            _answers.reset(token)

    return Team("as_tools", members, play, lead=master, name=name, description=description, model=model)


def _as_tool(member: Member) -> Tool:
    def keep_for_forwarding(result: Result) -> object:
        reply = next(event for event in reversed(result.events) if isinstance(event, Message))
        _answers.get({})[member] = Answer(reply, result.output)
        return result.output

    return member.as_tool(output=keep_for_forwarding)
