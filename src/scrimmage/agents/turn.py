"""The turn, which is the only loop: call the model, run its actions, and end in a reply or a handoff."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Protocol

from scrimmage.agents.call_model import call_model
from scrimmage.agents.checks import Rejected, objection
from scrimmage.agents.messaging import say, tell
from scrimmage.agents.planning import plan
from scrimmage.agents.turn_spec import Draft, TurnSpec
from scrimmage.core import notes
from scrimmage.core.addresses import USER
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import AgentError, OutOfSteps
from scrimmage.core.events import Message
from scrimmage.core.finish import CUT
from scrimmage.core.model import Model
from scrimmage.core.prompt import Prompt
from scrimmage.core.tools.handoff import HandoffRequest

__all__ = ["Answer", "OutOfSteps", "Outcome", "TurnSpec", "take_turn"]

# How many useless replies in a row end the run, and what they were.
PATIENCE = {
    "empty_reply": (4, "gave an empty reply"),
    "unknown_tool": (5, "called only tools that it does not have"),
    "invalid_output": (4, "gave an answer that does not fit its output type"),
    "no_code": (5, "wrote no code"),
    "reply_cut": (3, "was cut off at the model's max_tokens"),
}
MAX_REJECTIONS = 5
"""In one turn of an agent that has no `max_steps` to end it."""

ANSWER_NOW = "You have no steps left, and nothing more will be run. Write your best answer from what you know."


@dataclass(frozen=True)
class Answer:
    """The reply that ends a turn."""

    message: Message
    """The reply as it was logged."""
    output: object
    """Its text, or an instance of the agent's `output_type`."""
    forced: bool = False
    """It was asked for because the steps had run out."""


Outcome = Answer | list[HandoffRequest]
"""How a turn ends: in an answer, or in the handoffs that the agent asked for."""


class TurnTaker(Protocol):
    """What chats and delegation need of a `Member`, which is itself built on them."""

    name: str
    description: str
    opaque: bool

    async def take_turn(self, turn: TurnContext) -> Outcome: ...
    def walk(self) -> "Iterator[TurnTaker]": ...
    def takes_variables(self) -> bool: ...


async def take_turn(model: Model, spec: TurnSpec, turn: TurnContext) -> Outcome:
    useless = 0
    objections: list[str] = []
    to_user = USER in turn.reply_to and type(spec) is TurnSpec and not (spec.checks or spec.output_type)
    for step in range(spec.max_steps) if spec.max_steps else count():
        if spec.planning_interval and step % spec.planning_interval == 0:
            await plan(model, spec, turn, step)
        reply = await call_model(
            model, turn, spec.prompt, await spec.memory.recall(model, turn), to_user, tools=spec.tools
        )
        progress = spec.act_on_cut(turn, reply) if reply.finish == CUT else await spec.act(turn, reply)
        if isinstance(progress, list):
            return progress
        if isinstance(progress, Draft):
            if not spec.checks or await _passes(model, spec, turn, progress, objections):
                return Answer(say(turn, progress.reply, turn.reply_to), progress.output)
            if not spec.max_steps and len(objections) >= MAX_REJECTIONS:
                raise Rejected.by_checks(turn, objections[-1])
        useless = _bear_with(turn, progress, useless) if isinstance(progress, str) else 0
    return await _force_answer(model, spec, turn, objections)


async def _passes(model: Model, spec: TurnSpec, turn: TurnContext, draft: Draft, objections: list[str]) -> bool:
    if reason := await objection(spec.checks, draft.output, model, turn):
        objections.append(reason)
        say(turn, draft.reply)
        tell(turn, f"Your answer was not accepted. {reason}\nPut that right, then answer again.")
    return not reason


def _bear_with(turn: TurnContext, fault: str, useless: int) -> int:
    if fault == "empty_reply" and useless:  # The first may be the server's hiccup, so that request is simply repeated.
        tell(turn, "Your reply was empty. Answer, or call a tool.")
    most, what = PATIENCE[fault]
    if useless + 1 >= most:
        raise AgentError(fault, f"{turn.address} {what}, after {useless} other useless replies in a row.")
    return useless + 1


async def _force_answer(model: Model, spec: TurnSpec, turn: TurnContext, objections: list[str]) -> Answer:
    turn.log.append(notes.MAX_STEPS.note(turn.address, spec.max_steps))
    tell(turn, ANSWER_NOW)
    prompt = Prompt(spec.prompt.instructions, (), spec.prompt.output_schema)
    reply = await call_model(model, turn, prompt, await spec.memory.without_reasoning().recall(model, turn))
    draft = spec.read_answer(turn, reply)
    if isinstance(draft, Draft) and await _passes(model, spec, turn, draft, objections):
        return Answer(say(turn, draft.reply, turn.reply_to), draft.output, forced=True)
    if objections:
        raise Rejected.by_checks(turn, objections[-1])
    raise OutOfSteps("max_steps", f"{turn.address} had no answer after its {spec.max_steps} steps.")
