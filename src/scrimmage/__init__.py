"""Define agents once, run them as any team, and learn which team wins on your tasks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrimmage import teams
    from scrimmage.agents.agent import Agent
    from scrimmage.agents.result import Result, RunError
    from scrimmage.analysis.verdict import verdict
    from scrimmage.core.conversation import Context
    from scrimmage.core.errors import ToolError
    from scrimmage.core.limits import Limits
    from scrimmage.core.tools import Tool, tool
    from scrimmage.models.registry import get_model
    from scrimmage.models.scripted import ScriptedModel

# Imported on first use, so that `scrimmage --help` loads none of them.
_HOMES = {
    "Agent": "agents.agent",
    "Context": "core.conversation",
    "Limits": "core.limits",
    "Result": "agents.result",
    "RunError": "agents.result",
    "ScriptedModel": "models.scripted",
    "Tool": "core.tools",
    "ToolError": "core.errors",
    "get_model": "models.registry",
    "tool": "core.tools",
    "verdict": "analysis.verdict",
}

__all__ = [
    "Agent",
    "Context",
    "Limits",
    "Result",
    "RunError",
    "ScriptedModel",
    "Tool",
    "ToolError",
    "get_model",
    "teams",
    "tool",
    "verdict",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "teams":
            return import_module("scrimmage.teams")
        if name not in _HOMES:
            raise AttributeError(f"module 'scrimmage' has no attribute {name!r}")
        return getattr(import_module(f"scrimmage.{_HOMES[name]}"), name)
