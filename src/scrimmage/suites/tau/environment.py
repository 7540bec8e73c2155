"""One episode's database, and the calls that read and change it."""

import inspect
from functools import cache
from typing import Any

from scrimmage.core.errors import ToolError
from scrimmage.suites.tau import airline, retail
from scrimmage.suites.tau.airline import UpstreamCrash
from scrimmage.suites.tau.common_tools import ToolFunction
from scrimmage.suites.tau.data import Domain
from scrimmage.suites.tau.database import Database, copied

__all__ = ["MAX_STEPS", "STOP_TOKEN", "TERMINATING_TOOL", "TOOLS", "Environment", "UpstreamCrash"]

MAX_STEPS = 30
STOP_TOKEN = "###STOP###"
TERMINATING_TOOL = "transfer_to_human_agents"
TOOLS = {
    "retail": {tool.__name__: tool for tool in retail.TOOLS},
    "airline": {tool.__name__: tool for tool in airline.TOOLS},
}


class Environment:
    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.database = Database(domain.base)

    def call(self, name: str, arguments: dict[str, Any]) -> str:
        """The observation, errors included, as tau-bench words it. Only `UpstreamCrash` is raised."""
        tool = TOOLS[self.domain.name].get(name)
        if tool is None:
            return f"Unknown action {name}"
        try:
            self._check_argument_names(tool, arguments)
            return tool(self.database, **copied(arguments))  # Tools keep and change what they are given.
        except UpstreamCrash:
            raise
        except Exception as error:
            return f"Error: {error}"

    def _check_argument_names(self, tool: ToolFunction, arguments: dict[str, Any]) -> None:
        """Words a mismatch as Python 3.12 does for tau-bench's tool classes."""
        expected = _parameters(tool)
        method = tool.__name__.title().replace("_", "") + ".invoke()"
        if "data" in arguments:  # The name under which tau-bench passes the database.
            module = f"tau_bench.envs.{self.domain.name}.tools.{tool.__name__}"
            raise ToolError(f"{module}.{method} got multiple values for keyword argument 'data'")
        if surplus := [name for name in arguments if name not in expected]:
            raise ToolError(f"{method} got an unexpected keyword argument '{surplus[0]}'")
        if missing := [repr(name) for name in expected if name not in arguments]:
            noun = "argument" if len(missing) == 1 else "arguments"
            listed = " and ".join(missing) if len(missing) < 3 else f"{', '.join(missing[:-1])}, and {missing[-1]}"
            raise ToolError(f"{method} missing {len(missing)} required positional {noun}: {listed}")


@cache
def _parameters(tool: ToolFunction) -> tuple[str, ...]:
    _database, *names = inspect.signature(tool).parameters
    return tuple(names)
