"""An architecture of your own, written as a function over a hub."""

from collections.abc import Awaitable, Callable, Iterable

from scrimmage import Hub, InputError, Model, Result, Team
from scrimmage.events import Message
from scrimmage.teams.base import (
    Answer,
    Member,
    Outcome,
    TurnContext,
    addresses,
    as_text,
    awaited,
    free_name,
    passed_on,
    roster,
    say,
)


@Team.builder
def custom(
    agents: Iterable[Member],
    play: Callable[[Hub], Awaitable[object]],
    *,
    model: Model | str | None = None,
    name: str = "custom",
    description: str = "",
) -> Team:
    """Build a team whose flow is your own function over a `Hub`.

    For each message it runs `await play(hub)`, on an open hub of the agents, who have all heard the user.

    Args:
        agents: The members, which may be agents or other teams.
        play: Returns the answer: the result of a `hub.speak`, a text, or any other value.
        model: The model for every agent that has none of its own.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    if not callable(play):
        raise InputError(f"play must be an async function that takes a hub, not {play!r}.")

    async def take_turn(turn: TurnContext) -> Outcome:
        async with Hub.in_turn(members, turn) as hub:
            value = await awaited(play(hub))
        (host,) = addresses([free_name("host", members)], turn)
        if value is None:
            raise InputError(f"The play function of {name!r} returned nothing. Return the team's answer.")
        if isinstance(value, Result):
            reply = next(event for event in reversed(value.events) if isinstance(event, Message))
            return passed_on(Answer(reply, value.output), host, turn.reply_to, turn)
        return Answer(say(turn, host, (turn.address, *turn.reply_to), as_text(value)), value)

    return Team("custom", members, take_turn, name=name, description=description, model=model)
