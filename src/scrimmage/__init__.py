"""Define agents once, run them as any team, and learn which team wins on your tasks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrimmage import teams
    from scrimmage.agents.agent import Agent
    from scrimmage.agents.chat.result import Result, RunError
    from scrimmage.agents.code.agent import CodeAgent
    from scrimmage.agents.model_check import model_check
    from scrimmage.agents.on_demand import worker_on_demand
    from scrimmage.analysis.stats.verdict import verdict
    from scrimmage.core.conversation import Context
    from scrimmage.core.errors import ToolError
    from scrimmage.core.limits import Limits
    from scrimmage.core.tools.tool import Tool, tool
    from scrimmage.experiment.compare import compare
    from scrimmage.experiment.rejudge import rejudge
    from scrimmage.harness.scoring.coordination import Milestone, coordination
    from scrimmage.harness.scoring.score import Episode, Score
    from scrimmage.harness.scoring.state_diff import compare_state
    from scrimmage.harness.suite import Lineup, Suite
    from scrimmage.harness.task import Task
    from scrimmage.models.registry import get_model
    from scrimmage.models.scripted import ScriptedModel
    from scrimmage.report.console import watch
    from scrimmage.sandbox.settings import Sandbox
    from scrimmage.teams.base.hub import Hub

# Imported on first use, so that `scrimmage --help` loads none of them.
_HOMES = {
    "Agent": "agents.agent",
    "CodeAgent": "agents.code.agent",
    "Context": "core.conversation",
    "Episode": "harness.scoring.score",
    "Hub": "teams.base.hub",
    "Limits": "core.limits",
    "Lineup": "harness.suite",
    "Milestone": "harness.scoring.coordination",
    "Result": "agents.chat.result",
    "RunError": "agents.chat.result",
    "Sandbox": "sandbox.settings",
    "Score": "harness.scoring.score",
    "ScriptedModel": "models.scripted",
    "Suite": "harness.suite",
    "Task": "harness.task",
    "Tool": "core.tools.tool",
    "ToolError": "core.errors",
    "compare": "experiment.compare",
    "compare_state": "harness.scoring.state_diff",
    "coordination": "harness.scoring.coordination",
    "get_model": "models.registry",
    "model_check": "agents.model_check",
    "rejudge": "experiment.rejudge",
    "tool": "core.tools.tool",
    "verdict": "analysis.stats.verdict",
    "watch": "report.console",
    "worker_on_demand": "agents.on_demand",
}

__all__ = [
    "Agent",
    "CodeAgent",
    "Context",
    "Episode",
    "Hub",
    "Limits",
    "Lineup",
    "Milestone",
    "Result",
    "RunError",
    "Sandbox",
    "Score",
    "ScriptedModel",
    "Suite",
    "Task",
    "Tool",
    "ToolError",
    "compare",
    "compare_state",
    "coordination",
    "get_model",
    "model_check",
    "rejudge",
    "teams",
    "tool",
    "verdict",
    "watch",
    "worker_on_demand",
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
