"""Questions that an architecture puts to a member outside its turns, and their structured answers."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from scrimmage.agents.agent import Agent
from scrimmage.agents.call_model import call_model
from scrimmage.agents.member import Member
from scrimmage.agents.memory.base import Memory
from scrimmage.agents.memory.context_window import history_in, shortened
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Note
from scrimmage.core.prompt import Prompt
from scrimmage.core.tools.tool import legal_name
from scrimmage.teams.base.team import free_name, refuse_opaque
from scrimmage.util.errors import InputError
from scrimmage.util.json_reply import json_object

Json = dict[str, Any]
Decision = TypeVar("Decision")

ATTEMPTS = 2
TEXT: Json = {"type": "string"}
FLAG: Json = {"type": "boolean"}
TRY_AGAIN = "\n\nYou answered: {answer}\nThat cannot be used: {problem} Answer again, with JSON alone."


class Unusable(Exception):
    """What is wrong with an answer, in words for the model that gave it."""


async def consult(
    member: Member, turn: TurnContext, question: str, schema: Json | None = None, instructions: str = ""
) -> str:
    """The member's answer, from all that it has heard. Neither question nor answer joins its history."""
    refuse_opaque([member], "This architecture puts questions to a member's model", "Use an Agent in its place")
    conversation = turn.conversation
    model = conversation.model if conversation.replace_models else member.model or turn.model
    model = model or next((inner.model for inner in member.walk() if inner.model), None)
    if model is None:
        raise InputError(f'{member.name!r} has no model. Pass model="local" or another to it, or to its team.')
    agent = member if isinstance(member, Agent) else Agent(member.name, instructions=member.description)
    question = f"[system]: {question}"
    frame = await (agent.memory or Memory()).without_reasoning().window(model, turn, len(question))
    prompt = Prompt(instructions or agent.instructions, (), schema)
    return (await call_model(model, turn, prompt, history_in(turn, frame.ending_with(question)))).text


async def decide(
    member: Member,
    turn: TurnContext,
    question: str,
    fields: Json,
    read: Callable[[Json], Decision],
    instructions: str = "",
) -> Decision | None:
    """What `read` makes of the member's JSON. An unusable answer goes back once; after a second there is None."""
    correction = ""
    for _ in range(ATTEMPTS):
        answer = await consult(member, turn, question + correction, record(**fields), instructions)
        try:
            if (data := json_object(answer, pick=True)) is None:
                raise Unusable("it is not one whole JSON object.")
            decision = read(data)
        except Unusable as problem:
            data = {"answer": answer, "problem": str(problem)}
            turn.log.append(Note(sender=turn.address, kind="unusable_decision", data=data))
            correction = TRY_AGAIN.format(answer=shortened(answer, 400), problem=problem)
        else:
            turn.log.append(Note(sender=turn.address, kind="decision", data=data))
            return decision
    return None


def record(**fields: Json) -> Json:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def one_of(members: Sequence[Member], *others: str) -> Json:
    return {"type": "string", "enum": [*(member.name for member in members), *others]}


def named(name: object, members: Sequence[Member]) -> Member:
    for member in members:
        if isinstance(name, str) and legal_name(member.name) == legal_name(name):
            return member
    raise Unusable(f"{name!r} is not one of: {', '.join(member.name for member in members)}.")


def nobody_among(members: Sequence[Member]) -> str:
    return free_name("nobody", members)


def named_or_nobody(data: Json, members: Sequence[Member]) -> Member | None:
    """The member in the field `next`."""
    name = data.get("next", "")
    return None if name is None or str(name).lower() == nobody_among(members) else named(name, members)


def flag(data: Json, field: str) -> bool:
    value = str(data.get(field)).lower()
    if value not in ("true", "yes", "false", "no"):
        raise Unusable(f'"{field}" must be true or false.')
    return value in ("true", "yes")
