"""A pipeline: each agent works on its predecessor's reply."""

from collections.abc import Iterable

from msgspec.structs import replace

from scrimmage import Model, Team
from scrimmage.teams.base import Member, Outcome, TurnContext, addresses, roster, turn_for

# A thread hears nothing from above. This one is the same on every turn, so a stage remembers its own past.
STAGE = "#stage"


def sequential(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    share_input: bool = False,
    name: str = "sequential",
    description: str = "",
) -> Team:
    """The first agent gets the user's message, and the last one answers.

    Args:
        share_input: Let the later agents hear the user too.
    """
    members = roster(agents)

    async def play(turn: TurnContext) -> Outcome:
        first, *later = addresses(members, turn)
        stages = [first, *(address if share_input else address + STAGE for address in later)]
        for member, address, following in zip(members, stages, stages[1:], strict=False):
            await member.take_turn(replace(turn_for(member, turn, reply_to=(following,)), address=address))
        last = turn_for(members[-1], turn, reply_to=(turn.address, *turn.reply_to), handoffs=turn.handoffs)
        return await members[-1].take_turn(replace(last, address=stages[-1]))

    return Team("sequential", members, play, name=name, description=description, model=model)
