"""A pipeline: each agent works on its predecessor's reply."""

from collections.abc import Iterable

from msgspec.structs import replace

from scrimmage.agents.member import Member
from scrimmage.agents.turn import Outcome
from scrimmage.core.conversation import Seat
from scrimmage.core.model import Model
from scrimmage.teams.team import Team, addresses, roster, seat_for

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

    async def play(seat: Seat) -> Outcome:
        first, *later = addresses(members, seat)
        stages = [first, *(address if share_input else address + STAGE for address in later)]
        for member, address, following in zip(members, stages, stages[1:], strict=False):
            await member.turn(replace(seat_for(member, seat, reply_to=(following,)), address=address))
        last = seat_for(members[-1], seat, reply_to=(seat.address, *seat.reply_to), routes=seat.routes)
        return await members[-1].turn(replace(last, address=stages[-1]))

    return Team("sequential", members, play, name=name, description=description, model=model)
