"""The entries of a fingerprint that follow code to what it uses, and models to their servers."""

import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_type_hints

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import Tool
from scrimmage.experiment.code_changes.digests import CodeDigests
from scrimmage.experiment.fingerprint import HASH, Fingerprint
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.team_models import models_of
from scrimmage.experiment.team_specs import TeamSpec
from scrimmage.harness.task import Task
from scrimmage.models.remote import RemoteModel
from scrimmage.models.scripted import ScriptedModel
from scrimmage.suites.catalog import SUITES

PYTHON = "the version of Python"
"""Bytecode differs between versions. A folder without this entry was written by the first release."""
GLOBAL = "the value of "
_WHOLES = ("the agent ", "the team ")
_SUITE_PARTS = (
    "environment",
    "snapshot",
    "lineup",
    "single",
    "games",
    "stop_condition",
    "hand_to_human",
    "models",
    *("user_tools", "user_rules", "unknown_tool_error", "simulator_temperature"),
)
_DERIVED = ("_specs", "_checks", "_delegations", "_levels", "_signature", "_is_async", "_context_parameters")


class CodeFingerprint:
    """Of built-in suites and architectures only the options count, so that an upgrade can resume."""

    def __init__(self) -> None:
        self.digests = CodeDigests(_summary)

    def shared(self, prepared: PreparedExperiment) -> Fingerprint:
        """The entries that more teams, tasks or trials leave as they are."""
        suite, parts = prepared.suite, _model_parts(prepared.model, "model")
        if any(task.instruction for task in suite.tasks):
            parts |= _model_parts(prepared.user_model, "user model")
        if suite.judged or any(task.rubric for task in suite.tasks):
            parts |= _model_parts(prepared.judge_model, "judge model")
        if _is_built_in(prepared):
            return self._entries(parts)
        for agent in (inner for member in prepared.agents for inner in member.walk() if isinstance(inner, Agent)):
            parts |= {f"what the tool {item.name} of {agent.name} uses": item for item in agent.tools}
        parts |= {f"the agent {member.name}": member for member in prepared.agents}
        parts |= {f"the suite's {name}": getattr(suite, name) for name in _SUITE_PARTS}
        parts |= {"what the guards use": suite.team_guards} if suite.team_guards else {}
        return self._entries(parts | {"what the scorers use": suite.scorers, "what the metrics use": suite.metrics})

    def full(self, prepared: PreparedExperiment) -> Fingerprint:
        entries = self.shared(prepared)
        if not _is_built_in(prepared):
            entries |= self._entries(
                {f"task {task.id!r}'s data or agent": _task_parts(task) for task in prepared.tasks}
            )
        for spec in prepared.team_specs:
            entries |= self.team(prepared, spec)
        return entries

    def team(self, prepared: PreparedExperiment, spec: TeamSpec) -> Fingerprint:
        config = prepared.configs[spec.label, prepared.levels[0]]
        addresses = sorted({model.address() for model in models_of(config) if isinstance(model, RemoteModel)})
        definition = [spec.architecture, dict(sorted(spec.options.items())), spec.model, dict(spec.changes)]
        return self._entries(
            {f"the server's address for {spec.label}": addresses, f"the team {spec.label}": definition}
        )

    def causes(self) -> Fingerprint:
        """What may explain a difference in the entries so far, and is none in itself."""
        variables = {GLOBAL + name: HASH + found for name, found in self.digests.globals.items()}
        return {PYTHON: "{}.{}".format(*sys.version_info)} | variables

    def _entries(self, parts: Mapping[str, object]) -> Fingerprint:
        return {name: HASH + self.digests.of(part) for name, part in parts.items()}


def code_differences(stored: Mapping[str, str], current: Fingerprint) -> list[str]:
    """In words, the most telling first."""
    changed = [name for name, value in current.items() if stored.get(name, value) != value]
    causes = [name for name in changed if name == PYTHON or name.startswith(GLOBAL)]
    parts = [name for name in changed if name not in causes]
    if not parts:
        return []
    if PYTHON in causes:
        return [f"{PYTHON} (was {stored[PYTHON]}, now {current[PYTHON]}), so that code cannot be compared"]
    return causes[:1] + ([name for name in parts if not name.startswith(_WHOLES)] or parts)


def _is_built_in(prepared: PreparedExperiment) -> bool:
    experiment = prepared.experiment
    return isinstance(experiment.suite, str) and experiment.suite in SUITES and not experiment.agents


def _task_parts(task: Task) -> list[object]:
    """Data that is plain JSON is in the task's own entry, which `rejudge` may correct."""
    try:
        json.dumps(task.data)
    except (TypeError, ValueError):
        return [task.agent, task.data]
    return [task.agent]


def _model_parts(model: Model, role: str) -> dict[str, object]:
    if isinstance(model, RemoteModel):
        return {f"the server's address for the {role} {model.name}": model.address()}
    return {f"what the {role} {model.name} uses": model}


def _summary(value: Any) -> Any:
    """Empty fields are left out, so that one which a later version adds changes nothing."""
    if isinstance(value, RemoteModel):
        return value.identity(), value.address()
    if isinstance(value, Model):
        says_what_counts = isinstance(value, ScriptedModel) or type(value).identity is not Model.identity
        return value.identity() if says_what_counts else value
    if type(value).__module__.startswith("scrimmage.toolkit.mcp") and hasattr(value, "_address"):
        address = value._address  # Its headers and environment hold keys.
        return address.command or address.without_secrets(address.url)
    if not isinstance(value, Member | Tool):
        return value
    fields = {name: item for name, item in sorted(vars(value).items()) if name not in _DERIVED and not _is_empty(item)}
    if isinstance(value, Tool):
        with suppress(Exception):  # A parameter's type may have validators.
            fields["types"] = get_type_hints(value.function, include_extras=True)
    return type(value), fields


def _is_empty(value: object) -> bool:
    return value is None or value is False or (isinstance(value, str | tuple | list | dict) and not value)
