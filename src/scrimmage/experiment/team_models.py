"""Which model each agent of a team plays on, once `--model` has replaced those that it replaces."""

from collections.abc import Iterable, Iterator

from scrimmage.agents.agent import Agent
from scrimmage.agents.delegation import Delegation
from scrimmage.agents.member import Member
from scrimmage.core.conversation import Conversation, KeptModels
from scrimmage.core.model import Model
from scrimmage.experiment.team_specs import TeamSpec
from scrimmage.harness.episode import EpisodeConfig
from scrimmage.teams.base.team import Team
from scrimmage.util.text import named


def on_model(member: Member, model: Model) -> Member:
    """An agent that has a model of its own, with this one in its place."""
    return member.replace(model=model) if isinstance(member, Agent) and member.model else member


def chosen_models(team: Member, given: Iterable[Member], originals: Iterable[Member]) -> KeptModels:
    """The models that were set as the team was built, and not those that came with its members.

    `given` are the members that it was built from. A team function may use their `originals` instead.
    """
    came_with, unchanged = set(own_models(given)), {part for member in originals for part in member.walk()}
    parts = (part for part in team.walk() if isinstance(part, Agent | Team) and part not in unchanged)
    return {(part.name, part.model) for part in parts if part.model} - came_with


def agent_models(config: EpisodeConfig) -> dict[str, Model]:
    """By name, each agent's model. Coordinators that the architecture adds are among them."""
    return dict(_playing(config.team, config.model, config.conversation()))


def models_of(config: EpisodeConfig) -> list[Model]:
    playing = _playing(config.team, config.model, config.conversation())
    return list(dict.fromkeys(model for _, model in playing)) or [config.model]


def models_note(spec: TeamSpec, config: EpisodeConfig) -> str:
    """Says where two settings name a model for the same agent, and which of them gave way."""
    playing, in_use = agent_models(config), {model.identity() for model in models_of(config)}
    if spec.model and spec.model.identity() not in in_use:
        return f"{spec.label} does not use its model, {spec.model.name}, as each of its agents keeps another."
    if not config.replace_models:
        return ""
    if isinstance(spec.architecture, Member):
        own = {model.identity(): model.name for _, model in own_models([spec.architecture])}
        if len(own) > 1 and (replaced := [name for identity, name in own.items() if identity not in in_use]):
            return f"In {spec.label}, {config.model.name} replaces {named(replaced)}. --keep-models keeps them."
    asked_for = [*spec.options.values(), *(change.get("model") for change in spec.changes.values()), config.model]
    names = {each.name if isinstance(each, Model) else each for each in asked_for if isinstance(each, Model | str)}
    if kept := [f"{agent} on {model.name}" for agent, model in playing.items() if model.name not in names]:
        return f"{spec.label} keeps the models that its function sets, in place of {config.model.name}: {named(kept)}."
    return ""


def own_models(members: Iterable[Member]) -> list[tuple[str, Model]]:
    parts = (part for member in members for part in member.walk() if isinstance(part, Agent | Team))
    return [(part.name, part.model) for part in parts if part.model]


def _playing(member: Member, inherited: Model, conversation: Conversation) -> Iterator[tuple[str, Model]]:
    if isinstance(member, Agent):
        yield member.name, conversation.model_for(member.name, member.model, inherited) or inherited
    elif isinstance(member, Team):
        inherited = member.model or inherited
    for part in member.outline()[1]:
        inner = part.member if isinstance(part, Delegation) else part
        if isinstance(inner, Member):
            yield from _playing(inner, inherited, conversation)
