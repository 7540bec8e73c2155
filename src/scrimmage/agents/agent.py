"""The agent: a frozen definition, with no memory and no peers."""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import FrozenInstanceError
from typing import Any, Never, Self, cast

import pydantic
from msgspec.structs import replace

from scrimmage.agents.chat.chat import Output
from scrimmage.agents.checks import Check
from scrimmage.agents.delegation import Delegation, managed
from scrimmage.agents.instructions import Instructions, checked_instructions, fixed_text, instructions_text
from scrimmage.agents.member import Member
from scrimmage.agents.memory.base import Memory
from scrimmage.agents.turn import Outcome, take_turn
from scrimmage.agents.turn_spec import TurnSpec
from scrimmage.core.conversation import TurnContext
from scrimmage.core.messages import encodable
from scrimmage.core.model import Model
from scrimmage.core.prompt import Prompt, ToolSchema
from scrimmage.core.tools.foreign import tool_of
from scrimmage.core.tools.handoff import HandoffTool
from scrimmage.core.tools.schemas import schema_of
from scrimmage.core.tools.tool import Tool, name_tools
from scrimmage.models.registry import get_model
from scrimmage.util.errors import InputError

MAX_CACHED_SPECS = 32
MAX_DEPTH = 32

Tools = Iterable[Tool | Callable[..., Any]]
SAME: Any = ...
"""Stands for an argument of `replace` that is not given."""


class Agent(Member[Output]):
    """A name, instructions and tools for a model to work with. It is immutable, and stores no conversation.

    One definition serves every architecture, and any number of conversations at once.

    Args:
        name: What teammates, reports and handoff tools call it.
        description: What it is for, in a line. Routers choose by this.
        instructions: Its system prompt, sent exactly as written. Or a function of the `Context`, sync or async, that
            returns it, and is called at the start of each turn.
        tools: Tools, plain typed functions, or those of LangChain, smolagents and the OpenAI Agents SDK.
        model: Wins over a team's model. With one, the agent can run alone.
        output_type: A pydantic model that its answers must fit, and are returned as.
        memory: What it recalls of the conversation. By default, all that it heard.
        managed_agents: Agents or teams that it calls like tools. Each call starts with only its task.
        max_steps: Replies in one turn, after which it must answer from what it has.
        planning_interval: Make a plan before the first step, and a new one after every so many.
        final_answer_checks: Functions of the answer. A false result or an exception sends it back to the model.
    """

    def __init__(
        self,
        name: str,
        description: str = "",
        instructions: Instructions = "",
        tools: Tools = (),
        *,
        model: Model | str | None = None,
        output_type: type[Output] | None = None,
        memory: Memory | None = None,
        managed_agents: Iterable[Member] = (),
        max_steps: int | None = None,
        planning_interval: int | None = None,
        final_answer_checks: Iterable[Callable[..., Any]] = (),
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"An agent needs a name, not {name!r}.")
        if not isinstance(description, str) or not (isinstance(instructions, str) or callable(instructions)):
            raise InputError(f"The description and instructions of {name!r} must be text.")
        lists = {"tools": tools, "managed_agents": managed_agents, "final_answer_checks": final_answer_checks}
        for option, items in lists.items():
            if not isinstance(items, Iterable):
                raise InputError(f"The {option} of {name!r} must be a list: write {option}=[...].")
        for option, number in (("max_steps", max_steps), ("planning_interval", planning_interval)):
            if number is not None and not (type(number) is int and number > 0):
                raise InputError(f"The {option} of {name!r} must be a whole number above 0 or None, not {number!r}.")
        if output_type and not (isinstance(output_type, type) and issubclass(output_type, pydantic.BaseModel)):
            raise InputError(f"The output_type of {name!r} must be a pydantic model, not {output_type!r}.")
        if not isinstance(memory, Memory | None):
            raise InputError(f"The memory of {name!r} must be a teams.BoundedMemory(...) or None, not {memory!r}.")
        self.name = name
        self.description = encodable(description)
        self.instructions = checked_instructions(instructions, name)
        self.tools = tuple(map(tool_of, tools))
        self.model = None if model is None else get_model(model)
        self.output_type = cast("type[pydantic.BaseModel] | None", output_type)
        self.memory = memory
        self.managed_agents = tuple(managed_agents)
        self.max_steps = max_steps
        self.planning_interval = planning_interval
        self.final_answer_checks = tuple(final_answer_checks)
        self._checks = tuple(Check(check, self) for check in self.final_answer_checks)
        self._delegations = self._delegate()
        inner = (item.member for item in self.all_tools if isinstance(item, Delegation))
        self._levels: int = 1 + max((member._levels for member in inner if isinstance(member, Agent)), default=0)
        if self._levels > MAX_DEPTH:
            raise InputError(f"Agents manage each other at most {MAX_DEPTH} deep. Flatten {name!r}.")
        self._specs: dict[tuple[HandoffTool, ...], TurnSpec] = {}

    def __setattr__(self, name: str, value: object) -> None:
        if "_specs" in vars(self):
            raise FrozenInstanceError(f"An agent cannot be changed. Use agent.replace({name}=...).")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @property
    def all_tools(self) -> tuple[Tool, ...]:
        """Its tools, and one for each managed agent."""
        return self.tools + self._delegations

    def arguments(self) -> dict[str, Any]:
        """What would build it again."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def replace(
        self,
        *,
        name: str = SAME,
        description: str = SAME,
        instructions: Instructions = SAME,
        tools: Tools = SAME,
        model: Model | str | None = SAME,
        output_type: type[Output] | None = SAME,
        memory: Memory | None = SAME,
        managed_agents: Iterable[Member] = SAME,
        max_steps: int | None = SAME,
        planning_interval: int | None = SAME,
        final_answer_checks: Iterable[Callable[..., Any]] = SAME,
        **of_subclass: Never,
    ) -> Self:
        """A copy with the given arguments changed, and the rest the same. A subclass's own are passed on."""
        return self._replaced(locals())

    def _replaced(self, given: dict[str, Any]) -> Self:
        # Typed `Never`, so that a type checker still catches a misspelt keyword.
        of_subclass = given.pop("of_subclass")
        changes = {name: value for name, value in given.items() if name != "self" and value is not SAME}
        return type(self)(**self.arguments() | changes | of_subclass)

    def changed(self, changes: Mapping[str, Mapping[str, Any]]) -> Self:
        """The agent with the arguments of `replace` that `changes` holds under its name, if any."""
        return self.replace(**changes[self.name]) if self.name in changes else self

    def outline(self) -> tuple[str, list[Member | Tool]]:
        return "agent", list(self.all_tools)

    def details(self) -> list[str]:
        plans = [f"plans every {self.planning_interval} steps"] if self.planning_interval else []
        return plans + ([f"checks: {', '.join(check.name for check in self._checks)}"] if self._checks else [])

    async def take_turn(self, turn: TurnContext) -> Outcome:
        conversation, agent = turn.conversation, self.changed(turn.conversation.agent_changes)
        model = conversation.model_for(self.name, agent.model, turn.model)
        if model is None:
            raise InputError(f'{self.name!r} has no model. Pass model="local" or another to it, or to its team.')
        if turn.model is None:  # Agents that it calls as tools may have no model of their own.
            turn = replace(turn, model=model)
        if callable(agent.instructions):
            agent = agent._told(await instructions_text(agent.instructions, turn))
        return await take_turn(model, agent._spec(cast("tuple[HandoffTool, ...]", turn.handoffs)), turn)

    def _told(self, text: str) -> Self:
        """A copy for one turn, so that one caller's instructions are never cached for another."""
        agent = copy.copy(self)
        vars(agent).update(instructions=text, _specs={})
        return agent

    def _spec(self, handoffs: tuple[HandoffTool, ...]) -> TurnSpec:
        if handoffs not in self._specs:
            if len(self._specs) >= MAX_CACHED_SPECS:  # A program that builds teams for ever must not grow for ever.
                self._specs.clear()
            self._specs[handoffs] = self._new_spec(handoffs)
        return self._specs[handoffs]

    def _new_spec(self, handoffs: tuple[HandoffTool, ...]) -> TurnSpec:
        tools = name_tools([(self.name, item) for item in self.all_tools] + [("team", handoff) for handoff in handoffs])
        schemas = tuple(ToolSchema(name, item.description, item.parameters) for name, item in tools.items())
        prompt = Prompt(
            fixed_text(self.instructions), schemas, schema_of(self.output_type) if self.output_type else None
        )
        memory = self.memory or Memory()
        return TurnSpec(prompt, tools, memory, self.output_type, self.max_steps, self.planning_interval, self._checks)

    def _delegate(self) -> tuple[Tool, ...]:
        delegations: dict[str, Tool] = {}
        for member in self.managed_agents:
            if not isinstance(member, Member):
                raise InputError(f"managed_agents takes agents and teams, not {member!r}. A tool goes in tools=.")
            item = managed(member)
            if item.name in delegations or any(item.name == other.name for other in self.tools):
                raise InputError(
                    f"{self.name!r} has another tool or agent called {item.name!r}. Rename {member.name!r}."
                )
            delegations[item.name] = item
        return tuple(delegations.values())
