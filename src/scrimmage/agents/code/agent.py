"""An agent that acts by writing Python."""

from collections.abc import Callable, Iterable
from importlib.util import find_spec
from typing import Any, Never, Self

from scrimmage.agents.agent import SAME, Agent, Tools
from scrimmage.agents.chat.chat import Output
from scrimmage.agents.code.actions import CodeTurnSpec
from scrimmage.agents.code.prompt import as_functions, code_instructions
from scrimmage.agents.instructions import Instructions
from scrimmage.agents.member import Member
from scrimmage.agents.memory.base import Memory
from scrimmage.agents.turn import Outcome
from scrimmage.agents.turn_spec import TurnSpec
from scrimmage.core.conversation import TurnContext
from scrimmage.core.model import Model
from scrimmage.core.prompt import Prompt
from scrimmage.core.tools.handoff import HandoffTool
from scrimmage.sandbox import isolation
from scrimmage.sandbox.settings import Sandbox, check_settings
from scrimmage.util.errors import InputError

STANDARD_IMPORTS = (
    *("bisect", "collections", "csv", "dataclasses", "datetime", "decimal", "fractions", "functools", "heapq"),
    *("itertools", "json", "math", "operator", "queue", "random", "re", "stat", "statistics", "string", "time"),
    *("typing", "unicodedata"),
)
DEFAULT_MAX_STEPS = 20


class CodeAgent(Agent[Output]):
    """An agent that acts by writing Python.

    Its code runs in a sandbox. Its tools and managed agents are functions in that code, and run on the host.

    It takes all of `Agent`'s arguments, and:

    Args:
        additional_authorized_imports: Installed packages that it may import, each with its submodules, or `"*"`.
            This guides the model. The sandbox is what confines it.
        timeout: Seconds for each snippet, not counting the time that it waits for tools and managed agents.
        sandbox: The isolation and the limits.
    """

    writes_code = True

    def __init__(
        self,
        name: str,
        description: str = "",
        instructions: Instructions = "",
        tools: Tools = (),
        *,
        additional_authorized_imports: Iterable[str] = (),
        timeout: float = 30,
        sandbox: Sandbox = Sandbox(),  # noqa: B008
        max_steps: int | None = DEFAULT_MAX_STEPS,
        output_type: type[Output] | None = None,
        **options: Any,
    ) -> None:
        check_settings(sandbox, timeout)
        self.additional_authorized_imports = _installed(additional_authorized_imports)
        self.timeout = timeout
        self.sandbox = sandbox
        super().__init__(
            name, description, instructions, tools, max_steps=max_steps, output_type=output_type, **options
        )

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
        additional_authorized_imports: Iterable[str] = SAME,
        timeout: float = SAME,
        sandbox: Sandbox = SAME,
        **of_subclass: Never,
    ) -> Self:
        """A copy with the given arguments changed, and the rest the same. A subclass's own are passed on."""
        return self._replaced(locals())

    def outline(self) -> tuple[str, list[Any]]:
        return "code agent", super().outline()[1]

    def details(self) -> list[str]:
        imports = self.additional_authorized_imports
        unisolated = ["not isolated"] if self.sandbox.isolation == "none" else []
        return [*([f"imports: {', '.join(imports)}"] if imports else []), *unisolated, *super().details()]

    def imports(self) -> tuple[str, ...]:
        added = (name.removesuffix(".*") for name in self.additional_authorized_imports)
        return tuple(dict.fromkeys([*STANDARD_IMPORTS, *added]))

    async def take_turn(self, turn: TurnContext) -> Outcome:
        isolation.choose(self.sandbox.isolation)  # Refuse before a model is paid.
        return await super().take_turn(turn)

    def _new_spec(self, handoffs: tuple[HandoffTool, ...]) -> TurnSpec:
        plain = super()._new_spec(handoffs)
        tools = as_functions(plain.tools)
        imports = self.imports()
        prompt = Prompt(code_instructions(plain.prompt.instructions, tools, imports, plain.prompt.output_schema))
        parts: dict[str, Any] = vars(plain) | {"prompt": prompt, "tools": tools}
        return CodeTurnSpec(**parts, sandbox=self.sandbox, imports=imports, timeout=self.timeout)


def as_code(agents: Iterable[Member]) -> list[Member]:
    """The same agents, writing code instead of calling tools. Each keeps its own `max_steps`, so the race is fair."""
    converted: list[Member] = []
    for agent in agents:
        if not isinstance(agent, Agent):
            raise InputError(f"Only agents can be turned into code agents, not {agent!r}. Pass the team's members.")
        converted.append(agent if isinstance(agent, CodeAgent) else CodeAgent(**agent.arguments()))
    return converted


def _installed(imports: Iterable[str]) -> tuple[str, ...]:
    if isinstance(imports, str) or not isinstance(imports, Iterable):
        raise InputError(f"additional_authorized_imports must be a list of names, such as [{imports!r}].")
    names = tuple(imports)
    for name in names:
        if name == "*":
            continue
        parts = name.removesuffix(".*").split(".") if isinstance(name, str) else [""]
        if not all(part.isidentifier() for part in parts):
            raise InputError(f"{name!r} is not a module's name. Write it as you would after `import`.")
        if find_spec(parts[0]) is None:
            raise InputError(f"{parts[0]!r} is not installed. Install it, or drop it from the authorized imports.")
    return names
