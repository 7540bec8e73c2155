"""Fingerprints: what decides an episode's result, so that a folder never mixes episodes of different set-ups.

The first release wrote these entries, so each must keep its value. What it missed is in `code_changes/`.
"""

import ast
import inspect
import pprint
import textwrap
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import msgspec

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.model import Model
from scrimmage.core.prompt import digest
from scrimmage.core.tools.tool import Tool
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.team_models import agent_models, models_of
from scrimmage.experiment.team_specs import TeamSpec
from scrimmage.harness.blind_policy import BlindPolicy
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task, TaskId
from scrimmage.models.prices import Price
from scrimmage.models.remote import RemoteModel
from scrimmage.teams.base.team import Team
from scrimmage.toolkit.foreign.member import Foreign

Fingerprint = dict[str, str]
SETTING = "facts"
"""The name under which the store keeps it."""
JUDGE_MODEL = "the judge model"
SCORING_VERSION = "the version of the scoring"
HASH = "#"
ADDED = "the prompts or tools of"
TEAM_MODELS = "the models of"
_RECORDED = " with --tools recorded"


def shared_fingerprint(prepared: PreparedExperiment) -> Fingerprint:
    """The entries that more teams, tasks or trials leave as they are."""
    suite, config = prepared.suite, next(iter(prepared.configs.values()))
    entries = {
        "the suite": suite.name + (_RECORDED if suite.recorded_tools else ""),
        "the model": _model(prepared.model, prepared)
        + (", but for agents' own" if prepared.experiment.keep_models else ""),
        "the seed": str(prepared.experiment.seed),
        "the limits": repr(config.limits),
        "the temperature": str(config.settings.get("temperature", "the provider's")),
        "--last-turn": str(config.last_turn),
        "the list of agents": ", ".join(agent.name for agent in prepared.agents),
        "the environment": _hash(_source(suite.environment)),
    }
    entries["the suite's options"] = (
        ", ".join(f"{k}={v}" for k, v in sorted(prepared.experiment.options.items())) or "none"
    )
    if any(task.instruction for task in suite.tasks):
        entries["the user model"] = _model(prepared.user_model, prepared)
        entries["the simulated user's prompt"] = _hash(suite.user_prompt)
    if suite.needs_judge(suite.tasks):
        entries[JUDGE_MODEL] = _model(prepared.judge_model, prepared)
    if suite.team_guards:
        entries["the guards of every team"] = _hash(suite.team_guards)
    for member in prepared.agents:
        entries |= _agent_fingerprint(member)
    return entries | scoring_fingerprint(suite, ())


def scoring_fingerprint(suite: Suite, tasks: Iterable[Task]) -> Fingerprint:
    entries = {
        "the scorers": _hash([_source(scorer) for scorer in suite.scorers]),
        "the metrics, or --coordination": _hash([_source(metric) for metric in suite.metrics]),
    }
    return entries | {task_entry(task.id): task_hash(task) for task in tasks}


def scoring_change(stored: Mapping[str, str], suite: Suite) -> str:
    """In words, if a folder of this suite was scored by other rules. No entry follows the code of our own scorers."""
    was, now = stored.get(SCORING_VERSION, "1"), str(suite.scoring_version)
    if was == now or stored.get("the suite", "").removesuffix(_RECORDED) != suite.name:
        return ""
    return f"was scored by version {was} of the scoring rules of {suite.name}, which are now at version {now}"


def task_entry(task: TaskId) -> str:
    return f"task {task!r}"


def task_hash(task: Task) -> str:
    data = task.data if isinstance(task.data, dict | list | str | int | float) else None
    # Only where they are set, so that folders from before they existed resume.
    more: list[object] = [task.forbidden, task.images] if task.forbidden or task.images else []
    more += [task.steps] if task.steps else []
    return _hash([task.messages, task.instruction, task.phrases, task.calls, task.rubric, data, *more])


def blind_play_hash(policies: Iterable[BlindPolicy], tasks: Iterable[Task]) -> str:
    """Changes when the stored scores of blind policies no longer hold."""
    return _hash([list(policies), [str(task.id) for task in tasks]])


def full_fingerprint(prepared: PreparedExperiment) -> Fingerprint:
    entries = shared_fingerprint(prepared) | scoring_fingerprint(prepared.suite, prepared.tasks)
    for spec in prepared.team_specs:
        entries |= team_fingerprint(prepared, spec)
    if prepared.experiment.stop_early:
        entries["the plan under --stop-early"] = _stopping_plan(prepared)
    return entries


def team_fingerprint(prepared: PreparedExperiment, spec: TeamSpec) -> Fingerprint:
    changes = {
        agent: {key: _model(value, prepared) if key == "model" else value for key, value in change.items()}
        for agent, change in spec.changes.items()
    }
    definition = [_architecture(spec), spec.options, *([changes] if changes else [])]
    entries = {f"the definition of the team {spec.label}": _hash(definition)}
    shared = {name for member in prepared.agents for name in _agent_fingerprint(member)}
    for level in prepared.levels:
        config = prepared.configs[spec.label, level]
        entries[f"{TEAM_MODELS} {spec.label}"] = ", ".join(sorted({_model(m, prepared) for m in models_of(config)}))
        added = {name: value for name, value in _agent_fingerprint(config.team).items() if name not in shared}
        entries[f"{ADDED} {spec.label} with {level} distractors"] = _hash(added)
    return entries


def team_digest(prepared: PreparedExperiment, spec: TeamSpec, level: int) -> str:
    """One short text that changes with the team's architecture, prompts, tools and the names of its models."""
    config = prepared.configs[spec.label, level]
    return _hash([_architecture(spec), _agent_fingerprint(config.team), agent_models(config)]).removeprefix(HASH)


def _architecture(spec: TeamSpec) -> list[str] | None:
    built_by = spec.architecture
    if isinstance(built_by, Foreign):
        return [built_by.kind, _source(built_by.source)]
    return None if isinstance(built_by, Member) else [getattr(built_by, "__name__", ""), _source(built_by)]


def differences(stored: Mapping[str, str], current: Fingerprint) -> list[str]:
    """In words. An entry that only one side has is an extension, not a difference."""
    changed = [(name, stored[name], value) for name, value in current.items() if stored.get(name, value) != value]
    # A team changes whenever one of its parts does, and naming the part says more.
    changed = [change for change in changed if not change[0].startswith((ADDED, TEAM_MODELS))] or changed
    return [name if new.startswith(HASH) else f"{name} (was {old}, now {new})" for name, old, new in changed]


def _stopping_plan(prepared: PreparedExperiment) -> str:
    teams = ",".join(spec.label for spec in prepared.team_specs)
    return f"{len(prepared.tasks)} tasks, {prepared.experiment.trials} trials, {teams}, distractors {prepared.levels}"


def _agent_fingerprint(member: Member) -> Fingerprint:
    entries: Fingerprint = {}
    for agent in member.walk():
        if isinstance(agent, Team) and agent.guards:
            entries[f"the guards of {agent.name}"] = _hash(agent.guards)
        if not isinstance(agent, Agent):
            continue
        of = f"of {agent.name}"
        named = ("name", "description", "instructions", "tools", "model")
        options = {k: v for k, v in vars(agent).items() if k not in named and not k.startswith("_") and v}
        entries[f"the instructions {of}"] = _hash(agent.instructions)
        entries[f"the description {of}"] = _hash(agent.description)
        entries[f"the tools {of}"] = _hash([item.name for item in agent.tools])
        entries[f"the options {of}"] = _hash(options)
        entries |= {f"the tool {item.name} {of}": _tool(item) for item in agent.tools}
    return entries


def _tool(item: Tool) -> str:
    return _hash([item.description, item.parameters, _source(item.function), bool(item.approval), item.unattended])


def _model(model: Model, prepared: PreparedExperiment) -> str:
    return model_fingerprint(model, prepared.policy.prices)


def model_fingerprint(model: Model, prices: Mapping[str, Price]) -> str:
    price = prices.get(model.name, model.price if isinstance(model, RemoteModel) else None)
    return model.identity() + (f" at {msgspec.structs.astuple(price)[:4]} dollars" if price else "")


def _source(function: Any) -> str:
    """A user's function, without its comments and layout. Ours are all alike, so that an upgrade can resume."""
    function = function.func if isinstance(function, partial) else function
    name = str(getattr(function, "__qualname__", type(function).__name__))
    if str(getattr(function, "__module__", "")).startswith("scrimmage."):
        return "built in"
    try:
        return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    except (OSError, TypeError, SyntaxError):
        return name


def _hash(value: object) -> str:
    def plain(other: Any) -> Any:
        if hasattr(other, "model_json_schema"):
            return other.model_json_schema()
        return other.name if isinstance(other, Member | Model | Tool) else _source(other)

    try:
        return HASH + digest(msgspec.json.encode(value, enc_hook=plain, order="deterministic"))
    except TypeError:  # Keys or members that JSON lacks or that cannot be sorted, as a task's own data may have.
        return HASH + digest(pprint.pformat(msgspec.to_builtins(value, enc_hook=plain)))
