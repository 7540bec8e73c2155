"""From the `teams` and `variants` settings to the ways of building a team."""

import copy
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import Tool
from scrimmage.experiment.fairness import default_options, first_release_options
from scrimmage.experiment.settings import listed
from scrimmage.experiment.user_code import UserCode, as_member, is_reference
from scrimmage.harness.suite import Lineup, Suite
from scrimmage.models.registry import get_model
from scrimmage.teams.base.catalog import ARCHITECTURES
from scrimmage.teams.base.team import Team
from scrimmage.util.errors import InputError

Changes = Mapping[str, Mapping[str, Any]]
TEXTS = ("instructions", "description", "tools")


@dataclass(frozen=True)
class TeamSpec:
    label: str
    architecture: Callable[..., Any] | Member
    options: Mapping[str, Any] = field(default_factory=dict)
    model: Model | None = None
    changes: Changes = field(default_factory=dict)
    """By an agent's name, its `model`, `instructions` or `description` in this team, and its `tools`' descriptions."""
    source: Any = None
    """The name or the object that the user gave for the architecture."""
    kept_options: Mapping[str, Any] = field(default_factory=dict)
    """Those that its stored episodes were played with, in place of today's defaults."""

    def as_first_released(self) -> "TeamSpec":
        options = first_release_options(self.architecture)
        return replace(self, kept_options={name: options[name] for name in options if name not in self.options})

    def with_agents(self, label: str, changes: Changes) -> "TeamSpec":
        """Another team, in which some agents have further `changes`."""
        merged = {name: {**self.changes.get(name, {}), **changes.get(name, {})} for name in {**self.changes, **changes}}
        for name, change in merged.items():
            change |= (
                {"tools": {**self.changes.get(name, {}).get("tools", {}), **change["tools"]}}
                if "tools" in change
                else {}
            )
            change |= {"model": get_model(change["model"])} if "model" in change else {}
        return replace(self, label=label, changes=merged)

    def build(self, lineup: Lineup, model: Model) -> Member:
        team = self._unchanged(lineup, model)
        return self._built(partial(_changed, as_team(team), self.changes)) if self.changes else team

    def _unchanged(self, lineup: Lineup, model: Model) -> Member:
        if isinstance(self.architecture, Member):
            if self.options:
                raise InputError(
                    f"{self.label} varies a team that is built, so its {next(iter(self.options))} would have no "
                    "effect. Name a function that builds the team."
                )
            return self.architecture
        parameters = inspect.signature(self.architecture).parameters
        takes_anything = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        for option in self.options:
            if option not in parameters and not takes_anything:
                raise InputError.unknown(f"option of {self.label}", option, list(parameters)[1:])
        options: dict[str, Any] = {"model": model} if takes_anything or "model" in parameters else {}
        options |= {**default_options(self.architecture, lineup), **self.kept_options, **self.options}
        build = partial(self.architecture, list(lineup.agents), **options)
        if lineup.edges is not None and "edges" in parameters and "edges" not in self.options:
            with suppress(InputError):  # A tree cannot use a complete graph, and then derives its own.
                return self._built(partial(build, edges=lineup.edges))
        return self._built(build)

    def _built(self, build: Callable[[], object]) -> Member:
        try:
            team = as_member(build(), self.label)
        except Exception as error:
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            raise InputError(f"Cannot build the team {self.label}: {kind}{error}") from None
        if not isinstance(team, Member):
            raise InputError(f"{self.label} must return a team or an agent, not {team!r:.80}.")
        return team


def _changed(team: Team, changes: Changes) -> Team:
    team = team.with_agents({name: {k: v for k, v in each.items() if k != "tools"} for name, each in changes.items()})
    # One at a time and coordinators last, since their tools may hold the members as they are by then.
    for name in reversed(team.agents):
        if descriptions := changes.get(name, {}).get("tools"):
            team = team.with_agents({name: {"tools": _described(team.agents[name], descriptions)}})
    return team


def _described(agent: Agent, descriptions: Mapping[str, str]) -> list[Tool]:
    names, tools = [tool.name for tool in agent.tools], list(agent.tools)
    for name, description in descriptions.items():
        if name not in names:
            raise InputError.unknown(f"tool of {agent.name}", name, names)
        tools[names.index(name)] = tool = copy.copy(tools[names.index(name)])
        tool.description = description
    return tools


def as_team(member: Member) -> Team:
    """A lone agent as a team of one, which plays exactly as it does."""
    if isinstance(member, Team):
        return member
    return Team("single", [member], member.take_turn, name=member.name, description=member.description)


def with_team_guards(member: Member, keywords: object) -> Member:
    """`keywords` is the `team_guards` of a suite or an agents file."""
    if not keywords:
        return member
    if not (isinstance(keywords, Mapping) and keywords.keys() <= {"input", "output", "refusal"}):
        raise InputError('team_guards takes the keywords of Team.guarded, as in {"input": [...], "output": [...]}.')
    return as_team(member).guarded(**keywords)


def models_in(changes: Changes) -> list[tuple[str, Model]]:
    return [(agent, change["model"]) for agent, change in changes.items() if "model" in change]


def find_team_specs(
    teams: Any, variants: Mapping[str, Mapping[str, Any]], code: UserCode, suite: Suite
) -> list[TeamSpec]:
    """`teams` lists names, references, functions or ready-made teams, or maps labels to those."""
    labelled = teams.items() if isinstance(teams, Mapping) else [(_label(team), team) for team in listed(teams)]
    team_specs: dict[str, TeamSpec] = {}
    for label, team in labelled:
        if label in team_specs:
            raise InputError(f"The team {label} is named twice. To run it in two ways, give each a variant's name.")
        if isinstance(team, str) and team in variants:
            team_specs[label] = replace(_variant(team, variants[team], code, suite), label=label)
        else:
            team_specs[label] = TeamSpec(label, _architecture(team, variants, code, suite), source=team)
    if not team_specs:
        raise InputError(f"--teams names no team. Choose from: {', '.join(ARCHITECTURES)}.")
    return list(team_specs.values())


def _label(team: Any) -> str:
    if isinstance(team, str):
        return team
    label = str(getattr(team, "name", None) or getattr(team, "__name__", "team"))
    return label.replace("_", "-") if label.replace("_", "-") in ARCHITECTURES else label


def _variant(name: str, table: Mapping[str, Any], code: UserCode, suite: Suite) -> TeamSpec:
    if not isinstance(table, Mapping) or not ("team" in table or name in (suite.games or ARCHITECTURES)):
        raise InputError(f'The variant {name} must say which team it varies. Add a line like: team = "supervisor"')
    options = {key.replace("-", "_"): value for key, value in table.items()}
    architecture = _architecture(source := options.pop("team", name), {}, code, suite)
    for key in ("settings", "options"):
        if not isinstance(table.get(key, {}), Mapping) or "model" in table.get(key, {}):
            raise InputError(f"The {key} of the variant {name} must be a table, with the model named outside it.")
    settings, model = options.pop("settings", {}), options.pop("model", None)
    if "price" in options:
        settings = {**settings, "price": options.pop("price")}
    if settings and model is None:
        raise InputError(f"The variant {name} gives a price or settings, so it must name its model too.")
    # A team function's own parameter of this name comes first.
    takes_models = not isinstance(architecture, Member) and "models" in inspect.signature(architecture).parameters
    changes = _changes(name, {} if takes_models else options.pop("models", {}), options.pop("agents", {}), code)
    options |= options.pop("options", {})
    options |= {key: code.model(value) for key, value in options.items() if _needs_loading(key, value)}
    model = None if model is None else code.model(model, **settings)
    return TeamSpec(name, architecture, options, model, changes, source)


def _needs_loading(option: str, value: object) -> bool:
    """An option such as `router_model` takes a model's name by itself, but not a table or `FILE.py:name`."""
    is_table = isinstance(value, Mapping) and "name" in value
    return option.endswith("_model") and (is_table or (is_reference(value) and ":" in str(value)))


def _changes(variant: str, models: object, texts: object, code: UserCode) -> Changes:
    if not isinstance(models, Mapping):
        raise InputError(f'The models of {variant} must be a table by agent, as in models = {{billing = "local"}}')
    if not (isinstance(texts, Mapping) and all(isinstance(each, Mapping) for each in texts.values())):
        raise InputError(f'The agents of {variant} must be tables by name, as in agents.billing.instructions = "..."')
    for key in (key for each in texts.values() for key in each if key not in TEXTS):
        raise InputError.unknown(f"text of an agent in {variant}", key, TEXTS)
    for agent, tools in ((agent, each.get("tools", {})) for agent, each in texts.items()):
        if not (isinstance(tools, Mapping) and all(isinstance(text, str) for text in tools.values())):
            raise InputError(f'In {variant}, give descriptions by tool, as in agents.{agent}.tools.refund = "..."')
    changes = {agent: dict(each) for agent, each in texts.items()}
    for agent, model in models.items():
        changes.setdefault(agent, {})["model"] = code.model(model)
    return changes


def _architecture(team: Any, variants: Mapping[str, Any], code: UserCode, suite: Suite) -> Callable[..., Any] | Member:
    if suite.games:
        if not (isinstance(team, str) and team in suite.games):
            raise InputError(
                f"{suite.name} cannot be played by {_label(team)}, as its rules say who speaks when. "
                f"Choose from: {', '.join(suite.games)}."
            )
        return suite.games[team]
    if isinstance(team, str):
        known = ARCHITECTURES.get(team.replace("_", "-"))
        if not (known or ":" in team or is_reference(team)):
            raise InputError.unknown("team", team, [*ARCHITECTURES, *variants, "package.module:function"])
        team = pkgutil.resolve_name(known) if known else as_member(code.resolve(team), team)
    team = as_member(team, _label(team))
    if isinstance(team, Member) or callable(team):
        return team  # type: ignore[no-any-return]
    raise InputError(f"{team!r:.80} is not a team, nor a function that builds one from a list of agents.")
