"""A model call, between steps, in which an agent takes stock."""

from scrimmage.agents.call_model import call_model
from scrimmage.agents.messaging import say, tell
from scrimmage.agents.turn_spec import TurnSpec
from scrimmage.core import notes
from scrimmage.core.conversation import TurnContext
from scrimmage.core.model import Model
from scrimmage.core.prompt import Prompt

PLANNING = "For this one reply you are planning: write plain text, with no code and no tool calls."
FIRST_PLAN = "Plan before you act. List what you know, what you must find out, and the steps that you will take."
NEW_PLAN = "Take stock. List what you have learned, what is still missing, and the steps that remain."
CARRY_ON = "Now take the next step of your plan."


async def plan(model: Model, spec: TurnSpec, turn: TurnContext, steps_taken: int) -> None:
    left = f" Steps left: {spec.max_steps - steps_taken}." if spec.max_steps else ""
    tell(turn, (NEW_PLAN if steps_taken else FIRST_PLAN) + left)
    reply = await call_model(
        model, turn, _prompt(spec.prompt), await spec.memory.without_reasoning().recall(model, turn), purpose="plan"
    )
    if reply.text.strip():
        turn.log.append(notes.OWN_PLAN.note(turn.address, reply.text))
        say(turn, reply)
    tell(turn, CARRY_ON)


def _prompt(acting: Prompt) -> Prompt:
    """Tools are described but not offered: a model that can call one does that instead of planning."""
    tools = "".join(
        f"\n- {tool.name}({', '.join(tool.parameters.get('properties', ()))}): {tool.description}"
        for tool in acting.tools
    )
    return Prompt("\n\n".join(filter(None, [acting.instructions, tools and f"Your tools:{tools}", PLANNING])))
