"""A pipeline: each agent works on its predecessor's reply."""

from collections.abc import Iterable

from msgspec.structs import replace

from scrimmage import Model, Team
from scrimmage.teams.base import Member, Outcome, TurnContext, addresses, roster, turn_for

# A thread hears nothing from above. This one is the same on every turn, so a stage remembers its own past.
STAGE = "#stage"


@Team.builder
def sequential(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    share_input: bool = False,
    name: str = "sequential",
    description: str = "",
) -> Team:
    """Build a team in which each agent works on the previous one's reply.

    The first agent gets the user's message, and the last one answers.

    Args:
        agents: The members, which may be agents or other teams.
        model: The model for every agent that has none of its own.
        share_input: Let the later agents hear the user too.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)

    async def play(turn: TurnContext) -> Outcome:
        first, *later = addresses(members, turn)
        stages = [first, *(address if share_input else address + STAGE for address in later)]
        for member, address, following in zip(members, stages, stages[1:], strict=False):
            await member.take_turn(replace(turn_for(member, turn, reply_to=(following,)), address=address))
        last = turn_for(members[-1], turn, reply_to=(turn.address, *turn.reply_to), handoffs=turn.handoffs)
        return await members[-1].take_turn(replace(last, address=stages[-1]))

    team = Team("sequential", members, play, first=members[0], name=name, description=description, model=model)
    if len(members) == 1:
        return team
    return team.not_made_for(
        dependent_steps="each agent works once, in the order of the list", answer_rule="the last agent always answers"
    )
