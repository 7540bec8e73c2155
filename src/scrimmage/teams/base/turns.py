"""Giving members their turns, and saying things to them."""

from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, cast

from msgspec.structs import replace

from scrimmage.agents.agent import Agent
from scrimmage.agents.checks import Rejected
from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome, OutOfSteps
from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM, Audience, address_of, heard_by, name_of
from scrimmage.core.conversation import OfferedHandoff, TurnContext
from scrimmage.core.errors import AgentError, ProviderError, RunStopped, ToolError
from scrimmage.core.events import Message, Role
from scrimmage.core.messages import encodable
from scrimmage.core.tools.handoff import HandoffRequest, HandoffTool
from scrimmage.core.tools.tool import legal_name
from scrimmage.teams.base.team import Team
from scrimmage.util.errors import ScrimmageError

Answers = Mapping[Member, object]
"""By member, what came of its last turn on the latest message: an `Answer`, or anything else if it has given none."""

# For the forward tool, which is built once so that its holder's prompt is too.
_answers: ContextVar[Answers] = ContextVar("answers")


def turn_for(
    member: Member,
    team: TurnContext,
    *,
    reply_to: Audience,
    overheard_by: Audience = (),
    handoffs: tuple[OfferedHandoff, ...] = (),
    role: Role = "worker",
    tools_since: int = 0,
) -> TurnContext:
    """The context for one member's turn, to pass to its `take_turn`.

    Args:
        member: Whose turn it is.
        team: The team's own turn.
        reply_to: The addresses that hear its reply. `team.address` reaches every member, and `team.reply_to` whoever
            waits for the team's answer.
        overheard_by: The addresses that see its tool calls, besides those that see the whole team's.
        handoffs: Tools that end its turn without a reply.
        role: `"coordinator"` for an agent that the architecture adds. Reports split the cost by this.
        tools_since: Tool calls before this position in the log are left out of its history.
    """
    return TurnContext(
        conversation=team.conversation,
        address=address_of(member.name, team.address),
        reply_to=reply_to,
        overheard_by=(*overheard_by, *team.overheard_by),
        handoffs=handoffs,
        model=team.model,
        role=role,
        tools_since=max(tools_since, team.tools_since),
    )


def addresses(members: Iterable[Member | str], team: TurnContext) -> Audience:
    """The addresses of `members`, given as members or names, inside the team whose turn is `team`."""
    return tuple([address_of(member if isinstance(member, str) else member.name, team.address) for member in members])


def teammates(member: Member, team: TurnContext, everyone: Sequence[Member]) -> Audience:
    """The `overheard_by` that shows the tool calls of `member` to the rest of `everyone` in the `team`."""
    if not isinstance(member, Team):
        return (team.address,)
    # The team's address would take in the nested team's own members, who have their own rules of who sees what.
    return addresses((other for other in everyone if other is not member), team)


def say(turn: TurnContext, sender: str, audience: Audience, text: str) -> Message:
    """Log `text` in the `turn`, as a message from the address `sender`, or from `SYSTEM`, to the `audience`."""
    return turn.log.append(Message(sender=sender, audience=audience, text=encodable(text)))


def passed_on(answer: Answer, sender: str, audience: Audience, turn: TurnContext) -> Answer:
    """Log `answer` again in the `turn`, unchanged, from the address `sender` to an `audience` that did not hear it."""
    original = answer.message
    author = original.forwarded_from or original.sender
    message = Message(sender=sender, audience=audience, text=original.text, forwarded_from=author)
    return Answer(turn.log.append(message), answer.output, answer.forced)


async def reply_of(member: Member, turn: TurnContext) -> Answer:
    """The answer of `member` in a `turn` that offers it no handoffs."""
    answer = await member.take_turn(turn)
    assert isinstance(answer, Answer), "reply_of is for a turn without handoffs"
    return answer


async def try_turn(
    member: Member, turn: TurnContext, *, survive_outages: bool = False, answers: Answers | None = None
) -> Outcome | Exception:
    """The outcome of the `turn` of `member`, or the error if it fails by its own fault.

    The failure is logged, and those who would have heard the reply are told. With `survive_outages`, the same holds
    for a provider's failure and a crash. A limit or a mistake in the set-up always ends the run. `answers`
    are as for `conclude`.
    """
    try:
        return await _answer_or_forward(member, turn, answers)
    except Exception as error:
        is_outage = isinstance(error, ProviderError) or not isinstance(error, ScrimmageError)
        if not (isinstance(error, AgentError | OutOfSteps | Rejected) or (survive_outages and is_outage)):
            raise
        status, reason = (error.status, error.reason) if isinstance(error, RunStopped) else ("agent_error", "crash")
        detail = encodable(str(error) if isinstance(error, RunStopped) else f"{type(error).__name__}: {error}")
        turn.log.append(notes.FAILURE.note(turn.address, {"status": status, "reason": reason, "detail": detail}))
        say(turn, SYSTEM, turn.reply_to, f"{name_of(turn.address)} failed: {detail}")
        return error


async def conclude(
    member: Member, team: TurnContext, role: Role = "coordinator", *, answers: Answers | None = None
) -> Outcome:
    """Let a member answer for the team, or take one of the team's handoffs. Every member hears the answer.

    Args:
        member: Who answers.
        team: The team's own turn.
        role: What its model calls count as.
        answers: By member, its `Answer` to the latest message, or None so far. With the tool `forward_message`, one
            of these can be sent on unchanged, so that it keeps to its author's rules and output type.
    """
    turn = turn_for(member, team, reply_to=(team.address, *team.reply_to), handoffs=team.handoffs, role=role)
    return await _answer_or_forward(member, turn, answers)


async def _answer_or_forward(member: Member, turn: TurnContext, answers: Answers | None) -> Outcome:
    if not (answers and isinstance(member, Agent)):
        return await member.take_turn(turn)
    forward, token = _forward_tool(tuple([other.name for other in answers])), _answers.set(answers)
    try:
        outcome = await member.take_turn(replace(turn, handoffs=(*turn.handoffs, forward)))
    finally:
        _answers.reset(token)
    if isinstance(outcome, Answer) or outcome[0].handoff is not forward:
        return outcome
    author, answer = cast("tuple[Member, Answer]", outcome[0].to)
    team, audience = turn.address.rpartition("/")[0], list(turn.reply_to)
    if team in audience and {*answer.message.audience} - {turn.address, answer.message.sender}:
        audience.remove(team)  # Those who have heard it once do not hear it again.
        others = [address_of(other.name, team) for other in answers if other is not author]
        audience += [address for address in others if heard_by(address).isdisjoint(answer.message.audience)]
    return passed_on(Answer(answer.message, answer.output), turn.address, (turn.address, *audience), turn)


@lru_cache(maxsize=256)
def _forward_tool(names: tuple[str, ...]) -> HandoffTool:
    async def forward(from_agent: object = "", **ignored: Any) -> HandoffRequest:
        given = {member: answer for member, answer in _answers.get().items() if isinstance(answer, Answer)}
        for member, answer in given.items():
            if legal_name(member.name) == legal_name(str(from_agent)):
                return HandoffRequest(handoff, (member, answer), "Forwarded.")
        answered, everyone = ", ".join(member.name for member in given), ", ".join(names)
        advice = f"These have answered: {answered}." if given else f"First pass the conversation to one of: {everyone}."
        raise ToolError(f"{from_agent!r} has not answered the latest message. {advice}")

    from_agent = {"type": "string", "enum": list(names)}
    handoff = HandoffTool(
        forward,
        name="forward_message",
        description="Send the answer that an agent has just given to the user, word for word. Ends your turn.",
        parameters={"type": "object", "properties": {"from_agent": from_agent}, "required": ["from_agent"]},
        exclusive=True,
        result="hidden",
        purpose="forward",
    )
    return handoff
