"""One episode's database, and the calls that read and change it."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from scrimmage.core.errors import ToolError
from scrimmage.suites.tau.airline import AirlineTools, UpstreamCrash
from scrimmage.suites.tau.data import Domain
from scrimmage.suites.tau.database import Database, copied
from scrimmage.suites.tau.retail import RetailTools

__all__ = [
    "MAX_STEPS",
    "STOP_TOKEN",
    "TERMINATING_TOOL",
    "TOOLS",
    "Environment",
    "UpstreamCrash",
    "check_argument_names",
]

MAX_STEPS = 30
STOP_TOKEN = "###STOP###"
TERMINATING_TOOL = "transfer_to_human_agents"
_CLASSES = {"retail": RetailTools, "airline": AirlineTools}
TOOLS = {
    domain: {name: method for name, method in inspect.getmembers(tools, inspect.isfunction) if name[0] != "_"}
    for domain, tools in _CLASSES.items()
}


class Environment:
    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.database = Database(domain.base)
        self._tools = _CLASSES[domain.name](self.database)

    def call(self, name: str, arguments: dict[str, Any]) -> str:
        """The observation, errors included, as tau-bench words it. Only `UpstreamCrash` is raised."""
        tool: Callable[..., str] | None = TOOLS[self.domain.name].get(name)
        if tool is None:
            return f"Unknown action {name}"
        method = name.title().replace("_", "") + ".invoke()"
        if "data" in arguments:  # The name under which tau-bench passes the database.
            module = f"tau_bench.envs.{self.domain.name}.tools.{name}"
            return f"Error: {module}.{method} got multiple values for keyword argument 'data'"
        try:
            check_argument_names(tool, arguments, method)
            return tool(self._tools, **copied(arguments))  # Tools keep and change what they are given.
        except UpstreamCrash:
            raise
        except Exception as error:
            return f"Error: {error}"


def check_argument_names(method: Callable[..., object], arguments: dict[str, Any], called: str) -> None:
    """Words a mismatch as Python 3.12 does for a method that upstream knows as `called`."""
    required = _parameters(method)
    if surplus := [name for name in arguments if name not in required]:
        raise ToolError(f"{called} got an unexpected keyword argument '{surplus[0]}'")
    if missing := [repr(name) for name in required if required[name] and name not in arguments]:
        noun = "argument" if len(missing) == 1 else "arguments"
        listed = " and ".join(missing) if len(missing) < 3 else f"{', '.join(missing[:-1])}, and {missing[-1]}"
        raise ToolError(f"{called} missing {len(missing)} required positional {noun}: {listed}")


@cache
def _parameters(method: Callable[..., object]) -> dict[str, bool]:
    """Whether each is required, by name."""
    _self, *parameters = inspect.signature(method).parameters.values()
    return {parameter.name: parameter.default is parameter.empty for parameter in parameters}
