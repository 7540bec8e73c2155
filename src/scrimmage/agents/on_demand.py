"""A tool with which a master makes the worker that a task needs."""

from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.agents.delegation import Filter, delegate
from scrimmage.agents.instructions import instructions_text
from scrimmage.core.conversation import Context
from scrimmage.core.errors import ToolError
from scrimmage.core.tools.tool import Tool, name_tools
from scrimmage.util.errors import InputError


def worker_on_demand(template: Agent, *, name: str = "create_worker", progress: Filter | None = None) -> Tool:
    """Make the tool `create_worker`, with which an agent, the master, creates a worker and gives it a task.

    Each call makes a copy of the template, with the master's instructions and a subset of its tools, and runs it.

    Args:
        template: Its tools are those that the master may choose from. Its kind, model, checks, steps and managed
            agents are kept, and its instructions come before the master's.
        name: The tool's name.
        progress: Which of a worker's events the master is shown before the answer. By default, none.
    """
    if not isinstance(template, Agent):
        raise InputError(
            f'worker_on_demand takes an agent to copy, such as Agent("worker", tools=[...]), not {template!r}.'
        )
    allowed = name_tools((template.name, item) for item in template.tools)

    async def create_worker(context: Context[Any], instructions: str, tools: list[str], task: str) -> Any:
        """Create a worker, and get its answer.

        Args:
            instructions: Its role, and how it should work.
            tools: The names of the tools that it needs.
            task: What to do, in full. The worker sees nothing else.
        """
        if unknown := [wanted for wanted in tools if wanted not in allowed]:
            raise ToolError(f"a worker cannot have {', '.join(unknown)}. Choose from: {', '.join(allowed) or 'none'}.")
        own = await instructions_text(template.instructions, context.turn)
        worker = template.replace(
            instructions=f"{own}\n\n{instructions}".strip(),
            tools=[item for key, item in allowed.items() if key in tools],
        )
        return await delegate(worker, context.turn, task, {}, None, progress)

    menu = "".join(f"\n- {key}: {item.description.partition(chr(10))[0]}" for key, item in allowed.items())
    description = f"Create a worker for one task, and get its answer. {template.description}".strip()
    tool = Tool(create_worker, name=name, description=f"{description}\nThe tools that it can have:{menu or ' none'}")
    tool.routing = True
    return tool
