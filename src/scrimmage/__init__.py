"""Define agents once, run them as any team, and learn which team wins on your tasks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrimmage import teams
    from scrimmage.agents.agent import Agent
    from scrimmage.agents.chat.chat import Chat, Result, RunError
    from scrimmage.agents.code.agent import CodeAgent
    from scrimmage.agents.model_check import model_check
    from scrimmage.agents.on_demand import worker_on_demand
    from scrimmage.analysis.comparison import Comparison
    from scrimmage.analysis.search.conclusion import SearchVerdict
    from scrimmage.analysis.stats.choice import Choice
    from scrimmage.analysis.stats.verdict import Verdict, verdict
    from scrimmage.core.conversation import Context
    from scrimmage.core.errors import ProviderError, ToolError, ToolOutage
    from scrimmage.core.limits import Limits
    from scrimmage.core.messages import ToolCall
    from scrimmage.core.model import Model, Reply, Request
    from scrimmage.core.tools.decorator import tool
    from scrimmage.core.tools.tool import Tool
    from scrimmage.core.usage import Usage
    from scrimmage.experiment.compare import acompare, compare, load
    from scrimmage.experiment.measured_team import load_team
    from scrimmage.experiment.rejudge import rejudge
    from scrimmage.experiment.search.engine import search
    from scrimmage.harness.blind_policy import BlindPolicy
    from scrimmage.harness.scoring.coordination import Milestone, coordination
    from scrimmage.harness.scoring.score import Episode, Score
    from scrimmage.harness.scoring.state_diff import compare_state
    from scrimmage.harness.suite import Lineup, Suite
    from scrimmage.harness.task import Task
    from scrimmage.harness.users import UserRules
    from scrimmage.models.registry import get_model
    from scrimmage.models.scripted import ScriptedModel
    from scrimmage.report.console import watch
    from scrimmage.sandbox.settings import Sandbox
    from scrimmage.serve.caller_context import ServedRequest
    from scrimmage.teams.base.hub import Hub
    from scrimmage.teams.base.team import Team
    from scrimmage.util.errors import InputError

# Imported on first use, so that `scrimmage --help` loads none of them.
_HOMES = {
    "Agent": "agents.agent",
    "BlindPolicy": "harness.blind_policy",
    "Chat": "agents.chat.chat",
    "Choice": "analysis.stats.choice",
    "CodeAgent": "agents.code.agent",
    "Comparison": "analysis.comparison",
    "Context": "core.conversation",
    "Episode": "harness.scoring.score",
    "Hub": "teams.base.hub",
    "InputError": "util.errors",
    "Limits": "core.limits",
    "Lineup": "harness.suite",
    "Milestone": "harness.scoring.coordination",
    "Model": "core.model",
    "ProviderError": "core.errors",
    "Reply": "core.model",
    "Request": "core.model",
    "Result": "agents.chat.chat",
    "RunError": "agents.chat.chat",
    "Sandbox": "sandbox.settings",
    "Score": "harness.scoring.score",
    "ScriptedModel": "models.scripted",
    "SearchVerdict": "analysis.search.conclusion",
    "ServedRequest": "serve.caller_context",
    "Suite": "harness.suite",
    "UserRules": "harness.users",
    "Task": "harness.task",
    "Team": "teams.base.team",
    "Tool": "core.tools.tool",
    "ToolCall": "core.messages",
    "ToolError": "core.errors",
    "ToolOutage": "core.errors",
    "Usage": "core.usage",
    "Verdict": "analysis.stats.verdict",
    "acompare": "experiment.compare",
    "compare": "experiment.compare",
    "compare_state": "harness.scoring.state_diff",
    "coordination": "harness.scoring.coordination",
    "get_model": "models.registry",
    "load": "experiment.compare",
    "load_team": "experiment.measured_team",
    "model_check": "agents.model_check",
    "rejudge": "experiment.rejudge",
    "search": "experiment.search.engine",
    "tool": "core.tools.decorator",
    "verdict": "analysis.stats.verdict",
    "watch": "report.console",
    "worker_on_demand": "agents.on_demand",
}

__all__ = [
    "Agent",
    "BlindPolicy",
    "Chat",
    "Choice",
    "CodeAgent",
    "Comparison",
    "Context",
    "Episode",
    "Hub",
    "InputError",
    "Limits",
    "Lineup",
    "Milestone",
    "Model",
    "ProviderError",
    "Reply",
    "Request",
    "Result",
    "RunError",
    "Sandbox",
    "Score",
    "ScriptedModel",
    "SearchVerdict",
    "ServedRequest",
    "Suite",
    "Task",
    "Team",
    "Tool",
    "ToolCall",
    "ToolError",
    "ToolOutage",
    "Usage",
    "UserRules",
    "Verdict",
    "acompare",
    "compare",
    "compare_state",
    "coordination",
    "get_model",
    "load",
    "load_team",
    "model_check",
    "rejudge",
    "search",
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
