"""One small call picks a specialist, who then works as it would alone until the subject changes."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, Literal

from scrimmage import Agent, InputError, Model, Team
from scrimmage.events import Event, Handoff, Message, ToolResult
from scrimmage.teams.base import (
    Answer,
    HandoffRequest,
    HandoffTool,
    Member,
    Outcome,
    Router,
    TurnContext,
    addresses,
    conclude,
    coordinator,
    listed,
    roster,
    say,
    turn_for,
)

MAX_REFUSALS = 3
MAX_COLLEAGUES_LISTED = 200

RECEPTION = (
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


@Team.compare_defaults(sticky="auto")
@Team.builder
def switchboard(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    router: Callable[[str, Sequence[Member]], Member | str | Awaitable[Member | str | None] | None] | None = None,
    router_model: Model | str | None = None,
    shortlist: int | None = None,
    sticky: bool | Literal["auto"] = True,
    name: str = "switchboard",
    description: str = "",
) -> Team:
    """Build a team in which one small call picks the specialist who talks to the user.

    Members hear the user and each other's answers, but neither the routing nor each other's tool calls.

    Args:
        agents: The members, which may be agents or other teams.
        model: The model for every agent that has none of its own.
        router: Chooses in place of a model. It is a function, sync or async, of the user's latest message and the
            members on offer, and returns one of them, its name, or None.
        router_model: The model that routes, and answers what no member takes. By default, the team's.
        shortlist: Offer only this many members at first, those whose descriptions best match the message.
        sticky: Which later messages are routed again, besides those that an agent hands back: with `True` none,
            with `False` all, and with `"auto"`, which `compare` uses, those whose words point to another member.
            All are while a team or a foreign agent has the conversation.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    if sticky not in ("auto", True, False):
        raise InputError(f'sticky= takes "auto", True or False, not {sticky!r}.')
    members = roster(agents)
    colleagues = f"\n\nYour colleagues:\n{listed(members)}" if len(members) <= MAX_COLLEAGUES_LISTED else ""
    lead = coordinator("reception", members, RECEPTION + colleagues).replace(model=router_model)
    # Its agent has a short memory, so it is not the lead, whose memory an outer team's coordinator would take on.
    routing = Router(members, lead, router, shortlist)

    async def play(turn: TurnContext) -> Outcome:
        reception = turn_for(routing.agent, turn, reply_to=(), role="coordinator")
        active = _active(turn, reception, members)
        refused: list[Member] = []
        if active and not (sticky and isinstance(active, Agent)):  # Only an agent is sure to be shown the tool.
            active = await routing.choose(turn) or active
        elif isinstance(active, Agent) and sticky == "auto":
            active = await routing.reconsider(turn, active)
        while len(refused) < MAX_REFUSALS and (active := active or await routing.choose(turn, refused)):
            handoffs = () if active.opaque else (HAND_BACK,)
            its_turn = turn_for(active, turn, reply_to=(turn.address, *turn.reply_to), handoffs=handoffs)
            if active is not _active(turn, reception, members):
                turn.log.append(Handoff(sender=reception.address, to=its_turn.address))
            start = len(turn.log.events)
            outcome = await active.take_turn(its_turn)
            if isinstance(outcome, Answer):
                return outcome
            events = [
                event for event in turn.log.events[start:] if f"{event.sender}/".startswith(f"{its_turn.address}/")
            ]
            if results := _results(active, outcome[0], events):
                say(turn, its_turn.address, (turn.address,), NOT_YET_TOLD + results)
                refused.clear()  # What it found may be what the others lacked.
            turn.log.append(Handoff(sender=its_turn.address, to=reception.address))
            refused.append(active)
            active = None
        return await conclude(routing.agent, turn)

    return Team("switchboard", members, play, lead=lead, name=name, description=description, model=model)


def _active(team: TurnContext, reception: TurnContext, members: Sequence[Member]) -> Member | None:
    for event in reversed(team.log.events):
        if isinstance(event, Handoff) and reception.address in (event.sender, event.to):
            return next((member for member in members if event.to in addresses([member], team)), None)
    return None


def _results(member: Member, request: HandoffRequest, events: Sequence[Event]) -> str:
    """What it says that it did. From one that did nothing, that could only be talk about the routing."""
    used_a_tool = any(isinstance(event, ToolResult) and not (event.routing or event.failed) for event in events)
    if not (used_a_tool or member.writes_code):
        return ""
    with_the_call = (e.text for e in events if isinstance(e, Message) and any(c.id == request.call_id for c in e.calls))
    return request.note or next(with_the_call, "").strip()
