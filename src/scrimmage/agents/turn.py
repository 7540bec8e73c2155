"""The turn, which is the only loop: call the model, run its calls, and end in a reply or a transfer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pydantic

from scrimmage.agents.actions import run_calls
from scrimmage.agents.ask import ask
from scrimmage.agents.memory import Memory
from scrimmage.core.addresses import SYSTEM, Audience
from scrimmage.core.conversation import Seat
from scrimmage.core.errors import AgentError
from scrimmage.core.events import Message
from scrimmage.core.messages import ToolCall
from scrimmage.core.model import Model, Reply
from scrimmage.core.prompt import Prompt
from scrimmage.core.routes import Transfer
from scrimmage.core.signatures import problems
from scrimmage.core.tools import Tool

# How many useless replies in a row end the run, and what they were.
PATIENCE = {
    "empty_reply": (4, "gave an empty reply"),
    "unknown_tool": (5, "called only tools that it does not have"),
    "invalid_output": (4, "gave an answer that does not fit its output type"),
}


@dataclass(frozen=True)
class Kit:
    """What an agent works with in one kind of seat."""

    prompt: Prompt
    tools: Mapping[str, Tool]
    memory: Memory
    output_type: type[pydantic.BaseModel] | None = None


@dataclass(frozen=True)
class Answer:
    message: Message
    output: object


Outcome = Answer | list[Transfer]


async def take_turn(model: Model, kit: Kit, seat: Seat) -> Outcome:
    useless = 0
    while True:
        reply = await ask(model, seat, kit.prompt, await kit.memory.recall(model, seat))
        if reply.calls:
            calls = tuple(map(seat.log.with_unique_id, reply.calls))
            _say(seat, reply, seat.overheard_by, calls)
            if transfers := await run_calls(seat, kit.tools, calls):
                return transfers
            if any(call.name in kit.tools for call in calls):
                useless = 0
                continue
            fault = "unknown_tool"
        elif reply.is_empty:
            fault = "empty_reply"
            if useless:  # The first may be the server's hiccup, so that request is simply repeated.
                _tell(seat, "Your reply was empty. Answer, or call a tool.")
        else:
            try:
                output = kit.output_type.model_validate_json(unfenced(reply.text)) if kit.output_type else reply.text
                return Answer(_say(seat, reply, seat.reply_to), output)
            except pydantic.ValidationError as error:
                fault = "invalid_output"
                _say(seat, reply, ())
                _tell(seat, f"That does not fit the schema ({problems(error)}). Answer again, with JSON alone.")
        useless += 1
        most, what = PATIENCE[fault]
        if useless >= most:
            raise AgentError(fault, f"{seat.address} {what}, after {useless - 1} other useless replies in a row.")


def unfenced(text: str) -> str:
    fenced = re.fullmatch(r"```(?:json)?(.*)```", text.strip(), re.DOTALL)
    return fenced[1] if fenced else text


def _say(seat: Seat, reply: Reply, to: Audience, calls: tuple[ToolCall, ...] = ()) -> Message:
    return seat.log.append(
        Message(
            sender=seat.address,
            audience=(seat.address, *to),
            text=reply.text,
            calls=calls,
            private=reply.private,
            origin=reply.origin,
        )
    )


def _tell(seat: Seat, text: str) -> None:
    seat.log.append(Message(sender=SYSTEM, audience=(seat.address,), text=text))
