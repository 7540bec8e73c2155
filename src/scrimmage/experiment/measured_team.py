"""`load_team`: the one team of an experiment file, such as winner.toml, ready to run as it was measured."""

import dataclasses
import logging
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec.structs import replace

from scrimmage.agents.turn import Outcome
from scrimmage.analysis.comparison import WINNER
from scrimmage.core.conversation import TurnContext
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import call_function
from scrimmage.experiment.experiment_file import is_experiment_file, read_experiment_file, without_hidden
from scrimmage.experiment.fingerprint import team_digest
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.team_models import models_of, own_models
from scrimmage.experiment.team_specs import Changes, as_team
from scrimmage.experiment.user_code import UserCode, is_reference
from scrimmage.harness.episode import EpisodeConfig
from scrimmage.harness.task import Task
from scrimmage.models.policy import POLICY, CallPolicy
from scrimmage.suites.catalog import SUITES
from scrimmage.teams.base.team import Team
from scrimmage.util.errors import InputError

_OF_THE_TEAM = {"suite", "split", "options", "agents", "teams", "variants", "distractors", "seed"}
_OF_THE_TEAM |= {"model", "model_settings", "keep_models", "temperature", "prices", "retries"}
_log = logging.getLogger(__name__)


class MeasuredTeam(Team):
    """A team together with the models, settings and prices that its episodes were played under."""

    def __init__(
        self, config: EpisodeConfig, policy: CallPolicy, demo_state: Callable[[], Awaitable[Any]] | None = None
    ) -> None:
        vars(self).update(vars(as_team(config.team)))
        self.model = config.conversation().model_for(self.name, self.model, config.model)
        self._config, self._policy, self._demo_state = config, policy, demo_state

    @property
    def models(self) -> list[Model]:
        return [] if self._config.team.opaque else models_of(self._config)

    def with_agents(self, changes: Changes) -> Team:
        team = as_team(self._config.team).with_agents(changes)
        chosen = [(name, model) for name, model in own_models([team]) if "model" in changes.get(name, ())]
        config = dataclasses.replace(self._config, team=team, kept_models={*self._config.kept_models, *chosen})
        changed = MeasuredTeam(config, self._policy, self._demo_state)
        changed.guards += self.guards
        return changed

    async def take_turn(self, turn: TurnContext) -> Outcome:
        config, conversation = self._config, turn.conversation
        if self._demo_state and conversation.state == {}:
            conversation.state.update(await self._demo_state())
        conversation = dataclasses.replace(conversation, settings={**config.settings, **conversation.settings})
        if not conversation.replace_models:  # Otherwise a --model has been given since, and wins.
            conversation.model, conversation.replace_models = config.model, config.replace_models
            conversation.kept_models = config.kept_models
        outer = POLICY.get()
        retries = self._policy.retries if outer.retries is None else outer.retries
        token = POLICY.set(dataclasses.replace(outer, prices={**self._policy.prices, **outer.prices}, retries=retries))
        try:
            return await super().take_turn(replace(turn, conversation=conversation, model=conversation.model))
        finally:
            POLICY.reset(token)


@dataclasses.dataclass(frozen=True)
class LoadedTeam:
    team: Team
    code: UserCode
    modules: list[ModuleType]
    """The user's code that the file names: that of its agents first, then of its team and its suite."""
    has_environment: bool
    """Its tools were measured with a state that only a task can make."""


def load_team(path: str | Path, *, model_settings: Mapping[str, Any] | None = None) -> Team:
    """The team in a winner.toml, with the options, distractors, models and temperature that it was measured with.

    It runs the Python files that the file names, and logs a warning if the agents in them have changed since.

    Args:
        path: A winner.toml or its folder, or any experiment file that names one team.
        model_settings: Added to those of the file's `model`, such as the `api_key` that it never holds.
    """
    loaded = load_winner(path, model_settings)
    if loaded.has_environment:
        _log.warning("The tools of %s were measured with the suite's environment. Here Context.state is yours.", path)
    return loaded.team


def load_winner(path: str | Path, model_settings: Mapping[str, Any] | None = None) -> LoadedTeam:
    path = Path(path).expanduser()
    path = path / WINNER if path.is_dir() else path
    if not is_experiment_file(path):
        raise InputError(f"{path} is not an experiment file. Give the {WINNER} that compare wrote.")
    stored = read_experiment_file(path)
    measured = stored.pop("measured", None)
    if model_settings:
        stored["model_settings"] = {**stored.get("model_settings", {}), **model_settings}
    unknown = stored.keys() - {each.name for each in dataclasses.fields(Experiment)}
    settings = without_hidden({name: stored[name] for name in stored.keys() & (_OF_THE_TEAM | unknown)}, path)
    if _only_has_tasks(settings.get("suite", "helpdesk")):  # They need not be where the team is served.
        settings |= {"suite": [Task(0, "Hello", expected="Hello")], "split": None}
    prepared = PreparedExperiment(Experiment.of(settings))
    suite = prepared.suite
    if len(prepared.configs) > 1:
        raise InputError(
            f"{path} has more than one team or level of distractors. Give the {WINNER} that compare wrote."
        )
    if suite.lineup or suite.games or suite.single:
        raise InputError(f"The agents of {suite.name} belong to its tasks, so its teams play only under compare.")
    if measured not in (None, team_digest(prepared, prepared.team_specs[0], prepared.levels[0])):
        _log.warning("The team has changed since it was measured. To measure it again: scrimmage compare %s", path)
    is_demo = settings.get("suite", "helpdesk") == "helpdesk"
    demo_state = partial(call_function, suite.environment, suite.tasks[0]) if is_demo and suite.environment else None
    team = MeasuredTeam(next(iter(prepared.configs.values())), prepared.policy, demo_state)
    return LoadedTeam(team, prepared.code, _modules(prepared), bool(suite.environment) and not is_demo)


def _modules(prepared: PreparedExperiment) -> list[ModuleType]:
    experiment = prepared.experiment
    code = [
        experiment.agents,
        *(name for name in (prepared.team_specs[0].source, experiment.suite) if is_reference(name)),
    ]
    return list(filter(None, (prepared.code.module_of(str(name)) for name in code if isinstance(name, str | Path))))


def _only_has_tasks(suite: object) -> bool:
    """Whether it is a task file, or the blank that stands for tasks which were made in Python."""
    if not isinstance(suite, str) or suite in SUITES:
        return False
    return not suite or (bool(Path(suite).suffix) and ":" not in Path(suite).name)
