"""The agent: a frozen definition, with no memory and no peers."""

from collections.abc import Callable, Iterable
from dataclasses import FrozenInstanceError
from typing import Any, Self

import pydantic
from msgspec.structs import replace

from scrimmage.agents.member import Member
from scrimmage.agents.memory import Memory
from scrimmage.agents.turn import Kit, Outcome, take_turn
from scrimmage.core.conversation import Seat
from scrimmage.core.errors import InputError
from scrimmage.core.messages import encodable
from scrimmage.core.model import Model
from scrimmage.core.prompt import Prompt, ToolSchema
from scrimmage.core.routes import Route
from scrimmage.core.signatures import schema_of
from scrimmage.core.tools import Tool, name_tools
from scrimmage.models.registry import get_model

MAX_KITS = 32

Tools = Iterable[Tool | Callable[..., Any]]


class Agent(Member):
    """One definition serves every architecture, and any number of conversations at once.

    Args:
        name: What teammates, reports and handoff tools call it.
        description: What it is for, in a line. Routers choose by this.
        instructions: Its system prompt, sent exactly as written.
        tools: Tools or plain typed functions.
        model: Wins over a team's model. With one, the agent can run alone.
        output_type: A pydantic model that its answers must fit, and are returned as.
        memory: What it recalls of the conversation. By default, all that it heard.
    """

    def __init__(
        self,
        name: str,
        description: str = "",
        instructions: str = "",
        tools: Tools = (),
        *,
        model: Model | str | None = None,
        output_type: type[pydantic.BaseModel] | None = None,
        memory: Memory | None = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"An agent needs a name, not {name!r}.")
        if not isinstance(description, str) or not isinstance(instructions, str):
            raise InputError(f"The description and instructions of {name!r} must be text.")
        if not isinstance(tools, Iterable):
            raise InputError(f"The tools of {name!r} must be a list: write tools=[...].")
        if output_type and not (isinstance(output_type, type) and issubclass(output_type, pydantic.BaseModel)):
            raise InputError(f"The output_type of {name!r} must be a pydantic model, not {output_type!r}.")
        self.name = name
        self.description = encodable(description)
        self.instructions = encodable(instructions)
        self.tools = tuple(item if isinstance(item, Tool) else Tool(item) for item in tools)
        self.model = None if model is None else get_model(model)
        self.output_type = output_type
        self.memory = memory
        self._kits: dict[tuple[Route, ...], Kit] = {}

    def __setattr__(self, name: str, value: object) -> None:
        if "_kits" in vars(self):
            raise FrozenInstanceError(f"An agent cannot be changed. Use agent.replace({name}=...).")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"

    def replace(self, **changes: Any) -> Self:
        """A copy with some arguments changed."""
        arguments = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return type(self)(**arguments | changes)

    def outline(self) -> tuple[str, list[Member | Tool]]:
        return "agent", list(self.tools)

    async def turn(self, seat: Seat) -> Outcome:
        conversation = seat.conversation
        model = conversation.model if conversation.replace_models else self.model or seat.model
        if model is None:
            raise InputError(f'{self.name!r} has no model. Pass model="local" or another to it, or to its team.')
        if seat.model is None:  # Agents that it calls as tools may have no model of their own.
            seat = replace(seat, model=model)
        return await take_turn(model, self._kit(seat.routes), seat)

    def _kit(self, routes: tuple[Route, ...]) -> Kit:
        if routes not in self._kits:
            if len(self._kits) >= MAX_KITS:  # A program that builds teams for ever must not grow for ever.
                self._kits.clear()
            tools = name_tools([(self.name, item) for item in self.tools] + [("team", route) for route in routes])
            schemas = tuple(ToolSchema(name, item.description, item.parameters) for name, item in tools.items())
            output_schema = schema_of(self.output_type) if self.output_type else None
            self._kits[routes] = Kit(
                Prompt(self.instructions, schemas, output_schema), tools, self.memory or Memory(), self.output_type
            )
        return self._kits[routes]
