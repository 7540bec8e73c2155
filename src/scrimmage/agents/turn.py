"""The turn, which is the only loop: call the model, run its actions, and end in a reply or a transfer."""

from dataclasses import dataclass
from itertools import count

from scrimmage.agents.ask import ask
from scrimmage.agents.checks import Rejected, objection
from scrimmage.agents.kit import Draft, Kit, unfenced
from scrimmage.agents.planning import plan
from scrimmage.agents.speech import say, tell
from scrimmage.core.addresses import USER
from scrimmage.core.conversation import Seat
from scrimmage.core.errors import AgentError, LimitReached
from scrimmage.core.events import Message, Note
from scrimmage.core.model import Model
from scrimmage.core.prompt import Prompt
from scrimmage.core.routes import Transfer

__all__ = ["Answer", "Kit", "OutOfSteps", "Outcome", "take_turn", "unfenced"]

# How many useless replies in a row end the run, and what they were.
PATIENCE = {
    "empty_reply": (4, "gave an empty reply"),
    "unknown_tool": (5, "called only tools that it does not have"),
    "invalid_output": (4, "gave an answer that does not fit its output type"),
    "no_code": (5, "wrote no code"),
}
MAX_REJECTIONS = 5
"""In one turn of an agent that has no `max_steps` to end it."""

ANSWER_NOW = "You have no steps left, and nothing more will be run. Write your best answer from what you know."


@dataclass(frozen=True)
class Answer:
    message: Message
    output: object
    forced: bool = False
    """It was asked for because the steps had run out."""


Outcome = Answer | list[Transfer]


class OutOfSteps(LimitReached):
    """One agent's `max_steps`, as opposed to a limit on the whole run."""


async def take_turn(model: Model, kit: Kit, seat: Seat) -> Outcome:
    useless = 0
    objections: list[str] = []
    to_user = USER in seat.reply_to and type(kit) is Kit and not (kit.checks or kit.output_type)
    for step in range(kit.max_steps) if kit.max_steps else count():
        if kit.planning_interval and step % kit.planning_interval == 0:
            await plan(model, kit, seat, step)
        reply = await ask(model, seat, kit.prompt, await kit.memory.recall(model, seat), to_user)
        progress = await kit.act(seat, reply)
        if isinstance(progress, list):
            return progress
        if isinstance(progress, Draft):
            if not kit.checks or await _passes(model, kit, seat, progress, objections):
                return Answer(say(seat, progress.reply, seat.reply_to), progress.output)
            if not kit.max_steps and len(objections) >= MAX_REJECTIONS:
                raise Rejected(seat, objections[-1])
        useless = _bear_with(seat, progress, useless) if isinstance(progress, str) else 0
    return await _force_answer(model, kit, seat, objections)


async def _passes(model: Model, kit: Kit, seat: Seat, draft: Draft, objections: list[str]) -> bool:
    if reason := await objection(kit.checks, draft.output, model, seat):
        objections.append(reason)
        say(seat, draft.reply)
        tell(seat, f"Your answer was not accepted. {reason}\nPut that right, then answer again.")
    return not reason


def _bear_with(seat: Seat, fault: str, useless: int) -> int:
    if fault == "empty_reply" and useless:  # The first may be the server's hiccup, so that request is simply repeated.
        tell(seat, "Your reply was empty. Answer, or call a tool.")
    most, what = PATIENCE[fault]
    if useless + 1 >= most:
        raise AgentError(fault, f"{seat.address} {what}, after {useless} other useless replies in a row.")
    return useless + 1


async def _force_answer(model: Model, kit: Kit, seat: Seat, objections: list[str]) -> Answer:
    seat.log.append(Note(sender=seat.address, kind="max_steps", data=kit.max_steps))
    tell(seat, ANSWER_NOW)
    prompt = Prompt(kit.prompt.instructions, (), kit.prompt.output_schema)
    reply = await ask(model, seat, prompt, await kit.memory.without_reasoning().recall(model, seat))
    draft = kit.read_answer(seat, reply)
    if isinstance(draft, Draft) and await _passes(model, kit, seat, draft, objections):
        return Answer(say(seat, draft.reply, seat.reply_to), draft.output, forced=True)
    if objections:
        raise Rejected(seat, objections[-1])
    raise OutOfSteps("max_steps", f"{seat.address} had no answer after its {kit.max_steps} steps.")
