"""A model call, between steps, in which an agent takes stock."""

from scrimmage.agents.ask import ask
from scrimmage.agents.kit import Kit
from scrimmage.agents.speech import say, tell
from scrimmage.core.conversation import Seat
from scrimmage.core.events import Note
from scrimmage.core.model import Model
from scrimmage.core.prompt import Prompt

PLANNING = "For this one reply you are planning: write plain text, with no code and no tool calls."
FIRST_PLAN = "Plan before you act. List what you know, what you must find out, and the steps that you will take."
NEW_PLAN = "Take stock. List what you have learned, what is still missing, and the steps that remain."
CARRY_ON = "Now take the next step of your plan."


async def plan(model: Model, kit: Kit, seat: Seat, steps_taken: int) -> None:
    left = f" Steps left: {kit.max_steps - steps_taken}." if kit.max_steps else ""
    tell(seat, (NEW_PLAN if steps_taken else FIRST_PLAN) + left)
    reply = await ask(model, seat, _prompt(kit.prompt), await kit.memory.without_reasoning().recall(model, seat))
    if reply.text.strip():
        seat.log.append(Note(sender=seat.address, kind="own_plan", data=reply.text))
        say(seat, reply)
    tell(seat, CARRY_ON)


def _prompt(acting: Prompt) -> Prompt:
    """Tools are described but not offered: a model that can call one does that instead of planning."""
    tools = "".join(
        f"\n- {tool.name}({', '.join(tool.parameters.get('properties', ()))}): {tool.description}"
        for tool in acting.tools
    )
    return Prompt("\n\n".join(filter(None, [acting.instructions, tools and f"Your tools:{tools}", PLANNING])))
