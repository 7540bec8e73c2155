"""A supervisor delegates to workers, and alone answers the user."""

from collections import deque
from collections.abc import Iterable
from typing import Any, Literal

from scrimmage.agents.actions import INTERRUPTED
from scrimmage.agents.agent import Agent, Tools
from scrimmage.agents.approvals.journal import Paused
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core.addresses import address_of
from scrimmage.core.conversation import Context, TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.events import Handoff, Message, ToolResult
from scrimmage.core.messages import ToolCall
from scrimmage.core.model import Model
from scrimmage.core.tools.handoff import HandoffRequest, HandoffTool
from scrimmage.core.tools.tool import legal_name
from scrimmage.teams.base.handoffs import handoff_tool
from scrimmage.teams.base.team import Team, free_name, roster, teammates, turn_for
from scrimmage.util.errors import InputError

SUPERVISE = (
    "You supervise a team of agents and cannot handle requests yourself. For each new message from the user, call "
    "the tool of the agent who can, at once, without asking for details. The user cannot see the agent's answer, so "
)
RELAY = "tell the user what it says, with every question, id and amount."
FORWARD = "send it on with forward_message. Write your own reply only to combine several answers."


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
    tools: Tools = (),
    name: str = "supervisor",
    description: str = "",
) -> Team:
    """Every user turn starts at the supervisor. Workers asked in one reply answer in order.

    Args:
        handoff_messages: Show workers the supervisor's handoff calls, and add a hand-back call after each answer.
            Otherwise only the supervisor sees its call, with the worker's answer as the result.
        forward_message: Give the supervisor a tool that sends a worker's answer to the user unchanged.
        handoff_prefix: The start of each handoff tool's name, such as `delegate_to_`.
        history: Whether the rest of the team sees only a worker's answer, or its tool calls too.
        worker_memory: A worker keeps its own tool results from one turn to the next.
        instructions: The supervisor's.
        tools: The supervisor's, besides its handoffs.
    """
    if history not in ("last_message", "full_history"):
        raise InputError.unknown("history", history, ["last_message", "full_history"])
    members = roster(agents)
    if instructions is None:
        instructions = SUPERVISE + (FORWARD if forward_message else RELAY)
    lead = Agent(free_name(name, members), instructions=instructions, tools=tools)
    workers = {handoff_tool(m, handoff_prefix, exclusive=False, deferred=not handoff_messages): m for m in members}
    forward = _forward_route(members)
    handoffs = (*workers, forward) if forward_message else tuple(workers)

    async def play(turn: TurnContext) -> Outcome:
        team = (turn.address,)
        desk = turn_for(
            lead,
            turn,
            reply_to=team + turn.reply_to,
            overheard_by=team,
            handoffs=handoffs + turn.handoffs,
            role="coordinator",
        )
        # Only this turn's answers can be forwarded: an older one would answer another question.
        answers = turn.conversation.scratch[desk.address] = {}
        while True:
            since = 0 if worker_memory else len(turn.log.events)
            outcome = await lead.take_turn(desk)
            if isinstance(outcome, Answer) or outcome[0].handoff in turn.handoffs:
                return outcome
            if isinstance(outcome[0].to, Answer):
                return _forwarded(outcome[0].to, desk, turn)
            waiting = deque(outcome)
            try:
                while waiting:
                    worker = workers[waiting[0].handoff]
                    answer = answers[legal_name(worker.name)] = await consult(worker, desk, turn, since)
                    _return(waiting.popleft(), f"{worker.name} answered: {answer.message.text}", desk)
            except Paused:  # The calls are still owed their answers, and get them on resuming.
                waiting.clear()
                raise
            finally:
                for request in waiting:
                    _return(request, INTERRUPTED, desk)

    async def consult(worker: Member, desk: TurnContext, team: TurnContext, since: int) -> Answer:
        place = turn_for(
            worker,
            team,
            reply_to=(team.address,) if handoff_messages else tuple(address_of(m.name, team.address) for m in members),
            overheard_by=teammates(worker, team, (lead, *members)) if history == "full_history" else (),
            tools_since=since,
        )
        team.log.append(Handoff(sender=desk.address, to=place.address))
        answer = await worker.take_turn(place)
        assert isinstance(answer, Answer), "a worker is offered no routes"
        if handoff_messages:
            _hand_back(worker, lead, team)
        return answer

    return Team("supervisor", members, play, lead=lead, name=name, description=description, model=model)


def naive_supervisor(agents: Iterable[Member], **options: Any) -> Team:
    """The supervisor that LangChain's study started from."""
    naive: dict[str, Any] = {"handoff_messages": True, "forward_message": False, "history": "full_history"}
    return supervisor(agents, **naive | options)


def _forward_route(members: tuple[Member, ...]) -> HandoffTool:
    async def forward(context: Context[Any], from_agent: object = "", **ignored: Any) -> HandoffRequest:
        answers = context.turn.conversation.scratch[context.turn.address]
        if answer := answers.get(legal_name(str(from_agent))):
            return HandoffRequest(handoff, answer, "Forwarded.")
        answered = ", ".join(member.name for member in members if legal_name(member.name) in answers)
        names = ", ".join(member.name for member in members)
        advice = f"These have answered: {answered}." if answered else f"First pass the conversation to one of: {names}."
        raise ToolError(f"{from_agent!r} has not answered the latest message. {advice}")

    from_agent = {"type": "string", "enum": [member.name for member in members]}
    handoff = HandoffTool(
        forward,
        name="forward_message",
        description="Send the answer that an agent has just given to the user, word for word. Ends your turn.",
        parameters={"type": "object", "properties": {"from_agent": from_agent}, "required": ["from_agent"]},
        exclusive=True,
        result="hidden",
    )
    return handoff


def _return(request: HandoffRequest, text: str, desk: TurnContext) -> None:
    """Give a worker's answer to the supervisor as its call's result. Shown no call, models make it again for ever."""
    if request.handoff.result == "deferred":
        audience, call_id, tool = (desk.address,), request.call_id, request.handoff.name
        desk.log.append(
            ToolResult(sender=desk.address, audience=audience, call_id=call_id, tool=tool, text=text, routing=True)
        )


def _forwarded(answer: Answer, desk: TurnContext, team: TurnContext) -> Answer:
    """Teammates heard the original, so the copy goes only outwards."""
    original = answer.message
    message = Message(
        sender=desk.address,
        audience=(desk.address, *team.reply_to),
        text=original.text,
        forwarded_from=original.forwarded_from or original.sender,
    )
    return Answer(team.log.append(message), answer.output)


def _hand_back(worker: Member, lead: Agent, team: TurnContext) -> None:
    """A call that no model made, to a tool that does not exist, as in the study's starting point."""
    sender, audience = address_of(worker.name, team.address), (team.address,)
    call = team.log.with_unique_id(ToolCall("", legal_name(lead.name, "transfer_back_to_"), "{}"))
    note = f"Transferred back to {lead.name}."
    team.log.append(Message(sender=sender, audience=audience, text="", calls=(call,)))
    team.log.append(
        ToolResult(sender=sender, audience=audience, call_id=call.id, tool=call.name, text=note, routing=True)
    )
