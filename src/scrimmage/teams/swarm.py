"""The active agent answers the user, and stays active until it hands off."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from scrimmage import Model, Team
from scrimmage.events import Handoff, Message
from scrimmage.teams.base import (
    SYSTEM,
    Answer,
    HandoffRequest,
    Member,
    Outcome,
    TurnContext,
    addresses,
    coordinator,
    find,
    handoff_tool,
    refuse_foreign,
    roster,
    say,
    teammates,
    turn_for,
)

TRIAGE = (
    "You are the front desk. You cannot handle requests yourself: call the tool of the agent who can, at once, "
    "without asking for details. Speak to the user only when you cannot tell which agent that is."
)
PASSED_BACK = "You passed this request on, and {name} has passed it back. Do what is left, or say why nobody can."


@Team.compare_defaults(handoff_messages=False)
@Team.builder
def swarm(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    start: Member | str | None = None,
    instructions: str = TRIAGE,
    tools: Iterable[Callable[..., Any]] = (),
    handoff_prefix: str = "transfer_to_",
    handoff_messages: bool = True,
    name: str = "swarm",
    description: str = "",
) -> Team:
    """Build a team in which the active agent answers the user until it hands off.

    Every member can hand off to every other, and all see the whole conversation, tool calls included.

    Args:
        agents: The members, which may be agents or other teams.
        model: The model for every agent that has none of its own.
        start: The member that speaks first. Without one, a triage agent is added.
        instructions: The triage agent's system prompt.
        tools: The triage agent's own tools, besides its handoffs.
        handoff_prefix: The start of each handoff tool's name.
        handoff_messages: Members see the handoff calls and their results, as in LangGraph. `compare` turns this off,
            since a small model takes such a result for the end of its work.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    refuse_foreign(members, "swarm gives each member handoff tools", handoffs=True)
    triage = None if start else coordinator("triage", members, instructions, tools)
    first = triage or find(start, members, "start agent")
    everyone = (triage, *members) if triage else members
    result: Literal["shared", "hidden"] = "shared" if handoff_messages else "hidden"
    targets = {handoff_tool(member, handoff_prefix, result=result): member for member in members}
    offered = {m: tuple(handoff for handoff, to in targets.items() if to is not m) for m in everyone}

    async def play(turn: TurnContext) -> Outcome:
        by_address = dict(zip(addresses(members, turn), members, strict=True))
        earlier = (event for event in reversed(turn.log.events) if isinstance(event, Handoff))
        active = next((by_address[event.to] for event in earlier if event.to in by_address), first)
        passed_on: set[Member] = set()
        while True:
            its_turn = turn_for(
                active,
                turn,
                reply_to=(turn.address, *turn.reply_to),
                overheard_by=teammates(active, turn, everyone),
                handoffs=offered[active] + turn.handoffs,
                role="coordinator" if active is triage else "worker",
            )
            outcome = await active.take_turn(its_turn)
            if isinstance(outcome, Answer) or outcome[0].handoff not in offered[active]:
                return outcome
            passed_on.add(active)
            previous, active = active, targets[outcome[0].handoff]
            to = addresses([active], turn)
            turn.log.append(Handoff(sender=its_turn.address, to=to[0]))
            if not handoff_messages:
                if text := _said_with(outcome[0], turn):
                    say(turn, its_turn.address, to, text)
                if active in passed_on:  # It would otherwise see what it saw before, and pass it on again.
                    say(turn, SYSTEM, to, PASSED_BACK.format(name=previous.name))

    return Team(
        "swarm",
        members,
        play,
        lead=triage,
        first=None if triage else first,
        name=name,
        description=description,
        model=model,
    )


def _said_with(request: HandoffRequest, turn: TurnContext) -> str:
    """The text of a reply whose only call was this handoff, and which is therefore hidden with it."""
    replies = (event for event in reversed(turn.log.events) if isinstance(event, Message))
    reply = next((m for m in replies if any(call.id == request.call_id for call in m.calls)), None)
    return reply.text.strip() if reply and len(reply.calls) == 1 else ""
