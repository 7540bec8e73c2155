"""What decides an episode's result, by name, so that a folder never mixes episodes played under different terms."""

import ast
import inspect
import pprint
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import msgspec

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.model import Model
from scrimmage.core.prompt import digest
from scrimmage.core.tools.tool import Tool
from scrimmage.experiment.prepared import PreparedExperiment, models_of
from scrimmage.harness.episode import EpisodeConfig
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.models.prices import Price
from scrimmage.models.remote import RemoteModel
from scrimmage.toolkit.foreign.member import Foreign

Fingerprint = dict[str, str]
JUDGE_MODEL = "the judge model"
HASH = "#"
ADDED = "the prompts or tools of"
TEAM_MODELS = "the models of"


def shared_fingerprint(prepared: PreparedExperiment) -> Fingerprint:
    """Those that more teams, tasks or trials leave as they are."""
    suite, config = prepared.suite, next(iter(prepared.configs.values()))
    facts = {
        "the suite": suite.name,
        "the model": _model(prepared.model, prepared)
        + (", but for agents' own" if prepared.experiment.keep_models else ""),
        "the seed": str(prepared.experiment.seed),
        "the limits": repr(config.limits),
        "the temperature": str(config.settings.get("temperature", "the provider's")),
        "--last-turn": str(config.last_turn),
        "the list of agents": ", ".join(agent.name for agent in prepared.agents),
        "the environment": _hash(_source(suite.environment)),
    }
    facts["the suite's options"] = (
        ", ".join(f"{k}={v}" for k, v in sorted(prepared.experiment.options.items())) or "none"
    )
    if any(task.instruction for task in suite.tasks):
        facts["the user model"] = _model(prepared.user_model, prepared)
        facts["the simulated user's prompt"] = _hash(suite.user_prompt)
    if suite.judged or any(task.rubric for task in suite.tasks):
        facts[JUDGE_MODEL] = _model(prepared.judge_model, prepared)
    for member in prepared.agents:
        facts |= _agent_facts(member)
    return facts | scoring_facts(suite, ())


def scoring_facts(suite: Suite, tasks: Iterable[Task]) -> Fingerprint:
    facts = {
        "the scorers": _hash([_source(scorer) for scorer in suite.scorers]),
        "the metrics, or --coordination": _hash([_source(metric) for metric in suite.metrics]),
    }
    for task in tasks:
        data = task.data if isinstance(task.data, dict | list | str | int | float) else None
        facts[f"task {task.id!r}"] = _hash(
            [task.messages, task.instruction, task.phrases, task.calls, task.rubric, data]
        )
    return facts


def full_fingerprint(prepared: PreparedExperiment) -> Fingerprint:
    facts = shared_fingerprint(prepared) | scoring_facts(prepared.suite, prepared.tasks)
    for spec in prepared.team_specs:
        built_by = spec.architecture
        architecture = None if isinstance(built_by, Member) else [getattr(built_by, "__name__", ""), _source(built_by)]
        if isinstance(built_by, Foreign):
            architecture = [built_by.kind, _source(built_by.source)]
        facts[f"the definition of the team {spec.label}"] = _hash([architecture, spec.options])
    for (label, level), config in prepared.configs.items():
        facts |= _team_facts(label, level, config, prepared, facts)
    if prepared.experiment.stop_early:
        facts["the plan under --stop-early"] = _stopping_plan(prepared)
    return facts


def differences(stored: Mapping[str, str], current: Fingerprint) -> list[str]:
    """In words. A fact that only one side has is an extension, not a difference."""
    changed = [(name, stored[name], value) for name, value in current.items() if stored.get(name, value) != value]
    # A team changes whenever one of its parts does, and naming the part says more.
    changed = [change for change in changed if not change[0].startswith((ADDED, TEAM_MODELS))] or changed
    return [name if new.startswith(HASH) else f"{name} (was {old}, now {new})" for name, old, new in changed]


def _stopping_plan(prepared: PreparedExperiment) -> str:
    teams = ",".join(spec.label for spec in prepared.team_specs)
    return f"{len(prepared.tasks)} tasks, {prepared.experiment.trials} trials, {teams}, distractors {prepared.levels}"


def _team_facts(
    label: str, level: int, config: EpisodeConfig, prepared: PreparedExperiment, known: Fingerprint
) -> Iterator[tuple[str, str]]:
    yield f"{TEAM_MODELS} {label}", ", ".join(sorted({_model(model, prepared) for model in models_of(config)}))
    added = {name: value for name, value in _agent_facts(config.team).items() if name not in known}
    yield f"{ADDED} {label} with {level} distractors", _hash(added)


def _agent_facts(member: Member) -> Fingerprint:
    facts: Fingerprint = {}
    for agent in member.walk():
        if not isinstance(agent, Agent):
            continue
        of = f"of {agent.name}"
        named = ("name", "description", "instructions", "tools", "model")
        options = {k: v for k, v in vars(agent).items() if k not in named and not k.startswith("_") and v}
        facts[f"the instructions {of}"] = _hash(agent.instructions)
        facts[f"the description {of}"] = _hash(agent.description)
        facts[f"the tools {of}"] = _hash([item.name for item in agent.tools])
        facts[f"the options {of}"] = _hash(options)
        facts |= {f"the tool {item.name} {of}": _tool(item) for item in agent.tools}
    return facts


def _tool(item: Tool) -> str:
    return _hash([item.description, item.parameters, _source(item.function), bool(item.approval), item.unattended])


def _model(model: Model, prepared: PreparedExperiment) -> str:
    return model_fact(model, prepared.policy.prices)


def model_fact(model: Model, prices: Mapping[str, Price]) -> str:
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
