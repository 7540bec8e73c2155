"""The texts of a team that can be rewritten, and which of them a failure points to."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from scrimmage.analysis.failures.actions import expected_calls
from scrimmage.analysis.failures.trace import Trace
from scrimmage.analysis.improvement import Change, TextId
from scrimmage.experiment.team_specs import Changes
from scrimmage.harness.record import Diagnosis
from scrimmage.teams.base.team import Team

_ABOUT_TOOLS = ("wrong_tool", "wrong_argument", "unexpected_call", "missing_call", "failed_call", "tool_crash")
AT_FAULT, IMPLICATED, TOOK_PART, BYSTANDER = 1.0, 0.6, 0.3, 0.1


def texts_of(team: Team) -> dict[TextId, str]:
    """Instructions that are a function are code, and are left alone."""
    texts: dict[TextId, str] = {}
    holders: dict[tuple[str, str], list[str]] = {}
    for name, agent in team.agents.items():
        if isinstance(agent.instructions, str) and team.can_change(name, "instructions"):
            texts[TextId("instructions", (name,))] = agent.instructions
        if team.can_change(name, "description"):
            texts[TextId("description", (name,))] = agent.description
        for tool in agent.tools if team.can_change(name, "tools") else ():
            if not tool.routing:
                holders.setdefault((tool.name, tool.description), []).append(name)
    # A shared tool changes for all who hold it. Otherwise agents that are merged would have two tools of one name.
    return texts | {TextId("tool", tuple(names), tool): text for (tool, text), names in holders.items()}


def changes_between(before: Mapping[TextId, str], after: Mapping[TextId, str]) -> list[Change]:
    differing = (each for each in before if after[each] != before[each])
    return [Change(each.part, each.agents, each.tool, before=before[each], after=after[each]) for each in differing]


def by_agent(changes: Iterable[Change]) -> Changes:
    """As a variant has them."""
    agents: dict[str, dict[str, Any]] = {}
    for change in changes:
        for name in change.agents:
            if change.tool:
                agents.setdefault(name, {}).setdefault("tools", {})[change.tool] = change.after
            else:
                agents.setdefault(name, {})[change.part] = change.after
    return agents


def suspects(texts: Collection[TextId], diagnosis: Diagnosis, trace: Trace) -> dict[TextId, float]:
    """How strongly a failure points to each text. The log can blame the wrong agent, so all instructions count."""
    wanted = {call.name for call in expected_calls(trace)}
    tools = wanted | {use.name for use in trace.uses if use.step == diagnosis.step}
    right = {agent for text in texts if text.tool in wanted for agent in text.agents}
    right |= {trace.expected["agent"]} if trace.expected else set()
    chosen = {receiver for step, _, receiver in trace.passes if step == diagnosis.step}
    took_part = {message.agent for _, message in trace.messages}

    def weight(text: TextId) -> float:
        agent = text.agents[0]
        if text.part == "tool":
            return IMPLICATED if diagnosis.cause in _ABOUT_TOOLS and text.tool in tools else 0
        if text.part == "description":
            is_misrouted = diagnosis.cause == "wrong_agent" or bool(trace.passes and agent not in took_part)
            return 0 if not is_misrouted else IMPLICATED if agent in right else TOOK_PART if agent in chosen else 0
        if agent == diagnosis.agent:
            return AT_FAULT
        if agent in right and diagnosis.cause != "wrong_agent":
            return IMPLICATED
        return TOOK_PART if agent in took_part else BYSTANDER

    return {text: found for text in texts if (found := weight(text))}
