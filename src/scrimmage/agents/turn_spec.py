"""What an agent works with, and how its replies become actions. Code agents differ from the others only here."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pydantic
from msgspec import Struct

from scrimmage.agents.actions import run_calls
from scrimmage.agents.checks import Check
from scrimmage.agents.memory.base import Memory
from scrimmage.agents.messaging import say, tell
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import AgentError
from scrimmage.core.events import ToolResult
from scrimmage.core.model import Reply
from scrimmage.core.prompt import Prompt
from scrimmage.core.tools.handoff import HandoffRequest
from scrimmage.core.tools.signatures import problems
from scrimmage.core.tools.tool import Tool
from scrimmage.util.json_reply import json_text

Fault = Literal["empty_reply", "unknown_tool", "invalid_output", "no_code", "reply_cut"]

WAS_CUT = "Your reply was cut off at the limit on its length, so nothing in it was run. Try again, and write less."
RAISE_CAP = "Raise the model's max_tokens."


class Draft(Struct, frozen=True):
    """An answer that has been neither checked nor said."""

    reply: Reply
    output: object


Progress = Draft | list[HandoffRequest] | Fault | None
"""What came of a reply. None: work was done, and there is more to do."""


@dataclass(frozen=True)
class TurnSpec:
    """What an agent works with when it is offered one set of handoffs."""

    prompt: Prompt
    tools: Mapping[str, Tool]
    memory: Memory
    output_type: type[pydantic.BaseModel] | None = None
    max_steps: int | None = None
    planning_interval: int | None = None
    checks: tuple[Check, ...] = ()

    async def act(self, turn: TurnContext, reply: Reply) -> Progress:
        if not reply.calls:
            return self.read_answer(turn, reply)
        calls = tuple(map(turn.log.with_unique_id, reply.calls))
        say(turn, reply, turn.overheard_by, calls)
        if requests := await run_calls(turn, self.tools, calls):
            return requests
        if turn.conversation.unknown_tool_error:  # The suite has its own rule for these.
            return None
        return None if any(call.name in self.tools for call in calls) else "unknown_tool"

    def act_on_cut(self, turn: TurnContext, reply: Reply) -> Draft | Fault:
        """Nothing of a reply that reached its cap runs. What there is of a plain answer stands."""
        if reply.is_empty:  # It all went on thinking, as it would again.
            raise AgentError(
                "reply_cut", f"{turn.address} reached the cap on a reply before it wrote a word. {RAISE_CAP}"
            )
        if not reply.calls:
            answer = self.read_answer(turn, reply)
            return answer if isinstance(answer, Draft) else "reply_cut"
        calls = tuple(map(turn.log.with_unique_id, reply.calls))
        say(turn, reply, (), calls)
        failed = partial(
            ToolResult, sender=turn.address, audience=(turn.address,), text=f"Error: {WAS_CUT}", failed=True
        )
        for call in calls:
            routing = call.name in self.tools and self.tools[call.name].routing
            turn.log.append(failed(call_id=call.id, tool=call.name, routing=routing))
        return "reply_cut"

    def read_answer(self, turn: TurnContext, reply: Reply) -> Draft | Fault:
        """The reply's text as an answer, with nothing run."""
        if not reply.text.strip():
            return "empty_reply"
        try:
            output = self.output_type.model_validate_json(json_text(reply.text)) if self.output_type else reply.text
        except pydantic.ValidationError as error:
            say(turn, reply)
            tell(turn, f"That does not fit the schema ({problems(error)}). Answer again, with JSON alone.")
            return "invalid_output"
        return Draft(reply, output)
