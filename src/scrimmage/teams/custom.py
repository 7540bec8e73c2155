"""An architecture of your own, written as a function over a hub."""

import inspect
from collections.abc import Awaitable, Callable, Iterable

from scrimmage.agents.chat.chat import Result
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core.addresses import address_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Message
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import as_text
from scrimmage.teams.base.hub import Hub
from scrimmage.teams.base.team import Team, free_name, passed_on, roster, say
from scrimmage.util.errors import InputError


def custom(
    agents: Iterable[Member],
    play: Callable[[Hub], Awaitable[object]],
    *,
    model: Model | str | None = None,
    name: str = "custom",
    description: str = "",
) -> Team:
    """A team whose turn is `await play(hub)`, on an open hub of the agents, who have all heard the user.

    What `play` returns is the team's answer: the result of a `hub.speak`, a text, or any other value.
    """
    members = roster(agents)
    if not callable(play):
        raise InputError(f"play must be an async function that takes a hub, not {play!r}.")

    async def take_turn(turn: TurnContext) -> Outcome:
        async with Hub.in_turn(members, turn) as hub:
            value: object = play(hub)
            value = await value if inspect.isawaitable(value) else value
        host = address_of(free_name("host", members), turn.address)
        if value is None:
            raise InputError(f"The play function of {name!r} returned nothing. Return the team's answer.")
        if isinstance(value, Result):
            reply = next(event for event in reversed(value.events) if isinstance(event, Message))
            return passed_on(Answer(reply, value.output), host, turn.reply_to, turn)
        return Answer(say(turn, host, (turn.address, *turn.reply_to), as_text(value)), value)

    return Team("custom", members, take_turn, name=name, description=description, model=model)
