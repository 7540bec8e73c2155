"""A supervisor delegates to workers, and alone answers the user."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from msgspec.structs import replace

from scrimmage import Agent, InputError, Model, Team, ToolCall
from scrimmage.events import Handoff, Message, ToolResult
from scrimmage.teams.base import (
    SYSTEM,
    Answer,
    HandoffRequest,
    Member,
    Outcome,
    TurnContext,
    addresses,
    answer_handoffs,
    conclude,
    coordinator,
    handoff_tool,
    reply_of,
    roster,
    say,
    teammates,
    turn_for,
)

SUPERVISE = (
    "You supervise a team of agents and cannot handle requests yourself. For each new message from the user, call "
    "the tool of the agent who can, at once, without asking for details. The user cannot see the agent's answer, so "
)
RELAY = "tell the user what it says, with every question, id and amount."
FORWARD = "send it on with forward_message. Write your own reply only to combine several answers."
# The whole team reads the first, before and after the worker answers. Only the worker is told the second.
TRANSFERRED = "Transferred to {name}."
YOUR_TURN = "You are {name}, and it is your turn. Use your tools to handle the request."


@Team.builder
def supervisor(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    handoff_messages: bool = False,
    forward_message: bool = True,
    handoff_prefix: str = "transfer_to_",
    history: Literal["last_message", "full_history"] = "last_message",
    worker_memory: bool = True,
    instructions: str | None = None,
    tools: Iterable[Callable[..., Any]] = (),
    name: str = "supervisor",
    description: str = "",
) -> Team:
    """Build a team in which a supervisor delegates to workers, and alone answers the user.

    Every user turn starts at the supervisor. Workers asked in one reply answer in order.

    Args:
        agents: The members, which may be agents or other teams.
        model: The model for every agent that has none of its own.
        handoff_messages: Show workers the supervisor's handoff calls, and add a hand-back call after each answer.
            Otherwise only the supervisor sees its call, with the worker's answer as the result.
        forward_message: Give the supervisor a tool that sends a worker's answer to the user unchanged.
        handoff_prefix: The start of each handoff tool's name, such as `delegate_to_`.
        history: Whether the rest of the team sees only a worker's answer, or its tool calls too.
        worker_memory: A worker keeps its own tool results from one turn to the next.
        instructions: The supervisor's system prompt.
        tools: The supervisor's own tools, besides its handoffs.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    if history not in ("last_message", "full_history"):
        raise InputError.unknown("history", history, ["last_message", "full_history"])
    members = roster(agents)
    if instructions is None:
        instructions = SUPERVISE + (FORWARD if forward_message else RELAY)
    lead = coordinator(name, members, instructions, tools)
    result: Literal["shared", "deferred"] = "shared" if handoff_messages else "deferred"
    workers = {handoff_tool(m, handoff_prefix, exclusive=False, result=result, note=TRANSFERRED): m for m in members}

    async def play(turn: TurnContext) -> Outcome:
        # Only this turn's answers can be forwarded: an older one answers another question.
        answers: dict[Member, Answer | None] = dict.fromkeys(members)
        team, own = (turn.address,), turn_for(lead, turn, reply_to=())
        leading = replace(turn, handoffs=(*workers, *turn.handoffs), overheard_by=team + turn.overheard_by)

        async def consult(request: HandoffRequest) -> str:
            worker = workers[request.handoff]
            its_turn = turn_for(
                worker,
                turn,
                reply_to=team if handoff_messages else addresses(members, turn),
                overheard_by=teammates(worker, turn, (lead, *members)) if history == "full_history" else (),
                tools_since=since,
            )
            turn.log.append(Handoff(sender=own.address, to=its_turn.address))
            if handoff_messages:
                say(turn, SYSTEM, (its_turn.address,), YOUR_TURN.format(name=worker.name))
            answer = answers[worker] = await reply_of(worker, its_turn)
            if handoff_messages:
                _hand_back(its_turn.address, lead, turn)
            return f"{worker.name} answered: {answer.message.text}"

        while True:
            since = 0 if worker_memory else len(turn.log.events)
            outcome = await conclude(lead, leading, answers=answers if forward_message else {})
            if isinstance(outcome, Answer) or outcome[0].handoff in turn.handoffs:
                return outcome
            await answer_handoffs(own, outcome, consult)

    built = Team("supervisor", members, play, lead=lead, name=name, description=description, model=model)
    return built if forward_message else built.not_made_for(answer_rule="the supervisor rewrites every answer")


def naive_supervisor(agents: Iterable[Member], **options: Any) -> Team:
    """The supervisor that LangChain's study started from."""
    naive: dict[str, Any] = {"handoff_messages": True, "forward_message": False, "history": "full_history"}
    return supervisor(agents, **naive | options)


def _hand_back(sender: str, lead: Agent, team: TurnContext) -> None:
    """A call that no model made, to a tool that does not exist, as in the study's starting point."""
    audience, tool = (team.address,), handoff_tool(lead, "transfer_back_to_").name
    call = team.log.with_unique_id(ToolCall("", tool, "{}"))
    note = f"Transferred back to {lead.name}."
    team.log.append(Message(sender=sender, audience=audience, text="", calls=(call,)))
    team.log.append(
        ToolResult(sender=sender, audience=audience, call_id=call.id, tool=call.name, text=note, routing=True)
    )
