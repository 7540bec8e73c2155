"""What a comparison does so that no team wins or loses by how it was set up, and what it says of those that might."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from inspect import signature
from typing import Any

from scrimmage.agents.member import Member
from scrimmage.harness.episode import EpisodeConfig
from scrimmage.harness.suite import Lineup
from scrimmage.teams.base.team import TASK_KINDS, Team
from scrimmage.teams.chain import chain
from scrimmage.teams.swarm import swarm
from scrimmage.teams.switchboard import switchboard

Configs = Mapping[tuple[str, int], EpisodeConfig]
"""By a team's label and the number of distractors."""

FIRST_RELEASE_OPTIONS: Sequence[tuple[object, Mapping[str, Any]]] = (
    (swarm, {"handoff_messages": True}),
    (switchboard, {"sticky": True}),
)
"""Those that differ from today's and leave the prompts alike, so that no fingerprint tells them apart."""


def default_options(architecture: Callable[..., Any], lineup: Lineup) -> dict[str, Any]:
    """The options that an architecture gets in a comparison, where its own defaults would make that unfair."""
    function, chosen = _unwrapped(architecture)
    options = dict(getattr(function, "compare_defaults", {}))
    if lineup.rounds and function is chain:
        options["turns"] = lineup.rounds * len(lineup.agents)
    elif lineup.rounds and "rounds" in signature(architecture).parameters:
        options["rounds"] = lineup.rounds
    return {name: value for name, value in options.items() if name not in chosen}


def first_release_options(architecture: object) -> dict[str, Any]:
    function, chosen = _unwrapped(architecture)
    options = next((old for built_in, old in FIRST_RELEASE_OPTIONS if built_in is function), {})
    return {name: value for name, value in options.items() if name not in chosen}


def _unwrapped(architecture: object) -> tuple[object, Mapping[str, Any]]:
    return (architecture.func, architecture.keywords) if isinstance(architecture, partial) else (architecture, {})


def with_same_first(build: Callable[[Sequence[Member]], Member], agents: Sequence[Member], lineup: Lineup) -> Member:
    """The team of the `agents`, headed by the one that heads it when it has only those of the `lineup`."""
    team, names = build(agents), {agent.name for agent in lineup.agents}
    own = [agent for agent in agents if agent.name in names]
    if len(agents) == len(own) or _first(team) is None or (wanted := _first(build(own))) == _first(team):
        return team
    return build(sorted(agents, key=lambda agent: agent.name != wanted))


def first_agents(configs: Configs) -> dict[str, str]:
    """By team, the name of its root or start. One that could not be held fixed has several."""
    names: dict[str, dict[str, None]] = {}
    for (label, _), config in configs.items():
        if name := _first(config.team):
            names.setdefault(label, {})[name] = None
    return {label: " or ".join(found) for label, found in names.items()}


def not_made_for(configs: Configs) -> dict[str, str]:
    """By team, what it declares that it cannot do, and why, in words."""
    declared: dict[str, dict[int, Mapping[str, str]]] = {}
    for (label, level), config in configs.items():
        declared.setdefault(label, {})[level] = config.team.unsuited if isinstance(config.team, Team) else {}
    return {label: words for label, by_level in declared.items() if (words := "; ".join(_clauses(by_level)))}


def _clauses(by_level: Mapping[int, Mapping[str, str]]) -> Iterator[str]:
    kinds: dict[str, dict[str, None]] = {}
    for declared in by_level.values():
        for kind, reason in declared.items():
            kinds.setdefault(reason, {})[TASK_KINDS[kind]] = None
    for reason, named in kinds.items():
        levels = [str(level) for level, declared in by_level.items() if reason in declared.values()]
        when = "" if len(levels) == len(by_level) else f"with {' or '.join(levels)} distractors, "
        yield f"{', or '.join(named)} ({when}{reason})"


def _first(team: Member) -> str | None:
    return team.first.name if isinstance(team, Team) and team.first else None
