"""A model and agents that play along with any architecture, for checking one."""

import asyncio
import json
import random
from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.core.model import Reply, Request
from scrimmage.core.prompt import digest
from scrimmage.core.tools.tool import Tool
from scrimmage.models.scripted import ScriptedModel

LOOK_UP = "look_up_"


def stand_in_agents() -> list[Agent]:
    async def look_up() -> str:
        """Look up the record."""
        return "The record is in order."

    return [
        Agent(name, f"Knows about {name}.", f"You handle {name}.", [Tool(look_up, name=LOOK_UP + name)])
        for name in ("orders", "cards", "hotel")
    ]


class StandIn(ScriptedModel):
    """Its reply depends on the request alone. The seed only changes the order in which concurrent calls finish."""

    def __init__(self, seed: int = 0, hang_at: int | None = None) -> None:
        super().__init__(_reply, name="stand-in")
        self.served: list[tuple[Request, Reply]] = []
        self.started = 0
        self.hanging = asyncio.Event()
        self._hang_at, self._random = hang_at, random.Random(seed)

    async def complete(self, request: Request) -> Reply:
        self.started += 1
        if self.started == self._hang_at:
            self.hanging.set()
            await asyncio.Event().wait()
        for _ in range(self._random.randrange(12)):
            await asyncio.sleep(0)
        reply = await super().complete(request)
        self.served.append((request, reply))
        return reply


def _reply(request: Request) -> object:
    if request.prompt.output_schema:
        return json.dumps(example_of(request.prompt.output_schema))
    if "final_answer(" in request.instructions:
        return '```python\nfinal_answer("The record is in order.")\n```'
    *earlier, last = request.messages
    if earlier and earlier[-1].role == "tool" and last.text.startswith("[system]"):  # Its own thoughts, shown again.
        last = earlier.pop()
    tools = request.prompt.tools
    own = [tool for tool in tools if tool.name.startswith(LOOK_UP)]
    just_called = [call.name for call in earlier[-1].calls] if last.role == "tool" else []
    if tools and (not just_called or (own and own[0].name not in just_called)):
        tool = (own or tools)[0]
        return ScriptedModel.call(tool.name, **example_of(tool.parameters))
    return f"Answer {digest(request.instructions + last.text)[:6]}."


def example_of(schema: dict[str, Any], turn: int = 0) -> Any:
    """A value that fits the schema. Lists are as long as they may be, and their items take each choice in turn."""
    if choices := schema.get("enum"):
        return choices[turn % len(choices)]
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return example_of(options[0], turn)
    kind = str(schema.get("type", "string"))
    if kind == "object":
        return {name: example_of(part, turn) for name, part in schema.get("properties", {}).items()}
    if kind == "array":
        return [example_of(schema.get("items", {}), index) for index in range(min(8, schema.get("maxItems", 1)))]
    return {"integer": 1, "number": 1, "boolean": False, "null": None}.get(kind, "Carry on.")
