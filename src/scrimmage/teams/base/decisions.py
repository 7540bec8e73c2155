"""Questions that an architecture puts to a member outside its turns, and their structured answers."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from scrimmage.agents.agent import Agent
from scrimmage.agents.call_model import call_model
from scrimmage.agents.instructions import instructions_text
from scrimmage.agents.member import Member
from scrimmage.agents.memory.base import Memory
from scrimmage.agents.memory.context_window import history_in, shortened
from scrimmage.core import notes
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.prompt import Prompt
from scrimmage.core.tools.tool import legal_name
from scrimmage.teams.base.members import refuse_foreign
from scrimmage.util.errors import InputError
from scrimmage.util.json_reply import json_object

Json = dict[str, Any]
Decision = TypeVar("Decision")

ATTEMPTS = 2
TEXT: Json = {"type": "string"}
FLAG: Json = {"type": "boolean"}
TRY_AGAIN = "\n\nYou answered: {answer}\nThat cannot be used: {problem} Answer again, with JSON alone."


async def consult(
    member: Member, turn: TurnContext, question: str, schema: Json | None = None, instructions: str = ""
) -> str:
    """The member's answer, from all that it has heard. Neither question nor answer joins its history."""
    refuse_foreign([member], "This architecture puts questions to a member's model", "Use an Agent in its place")
    conversation = turn.conversation
    member = member.changed(conversation.agent_changes) if isinstance(member, Agent) else member
    model = conversation.model_for(member.name, member.model, turn.model)
    model = model or next((inner.model for inner in member.walk() if inner.model), None)
    if model is None:
        raise InputError(f'{member.name!r} has no model. Pass model="local" or another to it, or to its team.')
    agent = member if isinstance(member, Agent) else Agent(member.name, instructions=member.description)
    question = f"[system]: {question}"
    window = await (agent.memory or Memory()).without_reasoning().window(model, turn, len(question))
    prompt = Prompt(instructions or await instructions_text(agent.instructions, turn), (), schema)
    history = history_in(turn, window.ending_with(question))
    return (await call_model(model, turn, prompt, history, purpose="decision" if schema else "question")).text


async def decide(
    member: Member,
    turn: TurnContext,
    question: str,
    fields: Json,
    read: Callable[[Json], Decision],
    instructions: str = "",
) -> Decision | None:
    """Put a question to a member's model, and read its JSON. Neither joins the member's history.

    An unusable answer goes back once with the reason. After a second, the result is None.

    Args:
        member: Who is asked. It answers from all that it has heard.
        turn: Its turn, from `turn_for`.
        question: What to ask.
        fields: The JSON schema of each field of the answer.
        read: Turns the answer into the result, or raises `ToolError` to say why it is unusable.
        instructions: In place of the member's own.
    """
    correction = ""
    for _ in range(ATTEMPTS):
        answer = await consult(member, turn, question + correction, record(**fields), instructions)
        try:
            if (data := json_object(answer, pick=True)) is None:
                raise ToolError("it is not one whole JSON object.")
            flags = [name for name, schema in fields.items() if schema == FLAG and name in data]
            decision = read(data | {name: _flag(data, name) for name in flags})
        except ToolError as problem:
            turn.log.append(notes.UNUSABLE_DECISION.note(turn.address, {"answer": answer, "problem": str(problem)}))
            correction = TRY_AGAIN.format(answer=shortened(answer, 400), problem=problem)
        else:
            turn.log.append(notes.DECISION.note(turn.address, data))
            return decision
    return None


def record(**fields: Json) -> Json:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def one_of(members: Sequence[Member], *others: str) -> Json:
    """The JSON schema for the name of one of the `members`, or one of the words in `others`."""
    return {"type": "string", "enum": [*(member.name for member in members), *others]}


def named(name: object, members: Sequence[Member]) -> Member:
    """The one of `members` that a model means by `name`, whatever its case. Otherwise `ToolError`."""
    for member in members:
        if isinstance(name, str) and legal_name(member.name) == legal_name(name):
            return member
    raise ToolError(f"{name!r} is not one of: {', '.join(member.name for member in members)}.")


def _flag(data: Json, field: str) -> bool:
    value = str(data.get(field)).lower()
    if value not in ("true", "yes", "false", "no"):
        raise ToolError(f'"{field}" must be true or false.')
    return value in ("true", "yes")
