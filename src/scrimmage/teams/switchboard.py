"""One small call picks a specialist, who then works as it would alone until it hands the conversation back."""

from collections.abc import Iterable, Sequence
from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core.addresses import address_of, is_within
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Event, Handoff, Message, ToolResult
from scrimmage.core.model import Model
from scrimmage.core.tools.handoff import HandoffRequest, HandoffTool
from scrimmage.teams.base.router import LONGEST_LIST, Chooser, Latest, Router
from scrimmage.teams.base.team import Team, conclude, free_name, listed, roster, say, turn_for

MAX_REFUSALS = 3

FRONT_DESK = (
    "You are a receptionist, and cannot handle requests yourself. No colleague has taken the user's latest message. "
    "If you cannot tell what the user needs, ask one short question. If it is something that nobody here does, use a "
    "tool to pass it on if you have one, and otherwise say plainly that you cannot help with it. "
    "Tell the user anything that a colleague has marked as not yet told."
)
NOT_YET_TOLD = "Not yet told to the user: "


async def _hand_back(done: object = "", **ignored: Any) -> HandoffRequest:
    return HandoffRequest(HAND_BACK, None, str(done or "").strip())


HAND_BACK: HandoffTool = HandoffTool(
    _hand_back,
    name="hand_back",
    description="Pass the user to a colleague. Use this first if they ask about a service other than yours.",
    parameters={"type": "object", "properties": {"done": {"type": "string", "description": "Your results, if any."}}},
    exclusive=True,
    result="hidden",
)


def switchboard(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    router: Router | None = None,
    router_model: Model | str | None = None,
    shortlist: int | None = None,
    sticky: bool = True,
    name: str = "switchboard",
    description: str = "",
) -> Team:
    """Members hear the user and each other's answers, but neither the routing nor each other's tool calls.

    Args:
        router: Chooses in place of a model. It is a function, sync or async, of the user's latest message and the
            members on offer, and returns one of them, its name, or None.
        router_model: The model that routes, and answers what no member takes. By default, the team's.
        shortlist: Offer only this many members at first, those whose descriptions best match the message.
        sticky: An agent keeps the conversation until it hands it back. Otherwise every message is routed, as it
            is while a team or a foreign agent has the conversation.
    """
    members = roster(agents)
    colleagues = f"\n\nYour colleagues:\n{listed(members)}" if len(members) <= LONGEST_LIST else ""
    lead = Agent(free_name("reception", members), instructions=FRONT_DESK + colleagues, model=router_model)
    desk = lead.replace(memory=Latest())  # Kept out of sight, or an outer team's coordinator would take this memory on.
    choose = Chooser(members, desk, router, shortlist)

    async def play(turn: TurnContext) -> Outcome:
        front = turn_for(desk, turn, reply_to=(), role="coordinator")
        active = _active(turn, front, members)
        refused: list[Member] = []
        if active and not (sticky and isinstance(active, Agent)):  # Only an agent is sure to be shown the tool.
            active = await choose(turn, front, refused) or active
        while len(refused) < MAX_REFUSALS and (active := active or await choose(turn, front, refused)):
            handoffs = () if active.opaque else (HAND_BACK,)
            place = turn_for(active, turn, reply_to=(turn.address, *turn.reply_to), handoffs=handoffs)
            if active is not _active(turn, front, members):
                turn.log.append(Handoff(sender=front.address, to=place.address))
            start = len(turn.log.events)
            outcome = await active.take_turn(place)
            if isinstance(outcome, Answer):
                return outcome
            events = [event for event in turn.log.events[start:] if is_within(event.sender, place.address)]
            if results := _results(active, outcome[0], events):
                say(turn, place.address, (turn.address,), NOT_YET_TOLD + results)
                refused.clear()  # What it found may be what the others lacked.
            turn.log.append(Handoff(sender=place.address, to=front.address))
            refused.append(active)
            active = None
        return await conclude(desk, turn)

    return Team("switchboard", members, play, lead=lead, name=name, description=description, model=model)


def _active(team: TurnContext, front: TurnContext, members: Sequence[Member]) -> Member | None:
    for event in reversed(team.log.events):
        if isinstance(event, Handoff) and front.address in (event.sender, event.to):
            return next((member for member in members if address_of(member.name, team.address) == event.to), None)
    return None


def _results(member: Member, request: HandoffRequest, events: Sequence[Event]) -> str:
    """What it says that it did. From one that did nothing, that could only be talk about the routing."""
    used_a_tool = any(isinstance(event, ToolResult) and not (event.routing or event.failed) for event in events)
    if not (used_a_tool or member.writes_code):
        return ""
    with_the_call = (e.text for e in events if isinstance(e, Message) and any(c.id == request.call_id for c in e.calls))
    return request.note or next(with_the_call, "").strip()
