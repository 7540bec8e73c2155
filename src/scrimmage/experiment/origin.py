"""The suite and the settings that a folder was played with, so that it can be set up again."""

from pathlib import Path
from typing import Any

import msgspec

from scrimmage.experiment.experiment_file import with_file
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.recheck import hashes_besides_rules
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.team_models import models_of
from scrimmage.harness.scoring.coordination import Coordination
from scrimmage.harness.store import Store
from scrimmage.suites.catalog import SUITES
from scrimmage.util.errors import InputError

MODEL_ENTRIES = ("the model", "the user model", "the judge model")
"""How the names of a fingerprint's entries on models start."""


class EpisodeSettings(msgspec.Struct, kw_only=True):
    """The settings of `compare` that decide how an episode goes, with the suite's defaults filled in."""

    seed: int | float | None
    temperature: int | float | None
    max_episode_calls: int | float | None
    max_episode_tokens: int | float | None
    max_episode_seconds: int | float | None
    last_turn: bool
    tools: str = "live"
    keep_models: bool
    model: str | None
    user_model: str | None
    judge_model: str | None
    identities: dict[str, str]
    """By what they play, the models with their own settings. Unlike the fingerprint, it leaves prices out."""

    @classmethod
    def of(cls, prepared: PreparedExperiment) -> "EpisodeSettings":
        config, keep_models = next(iter(prepared.configs.values())), prepared.experiment.keep_models
        in_use = prepared.models_in_use()
        others = {role: in_use[role][0] for role in ("user model", "judge model") if role in in_use}
        identities = {"the model": prepared.model.identity() + (", but for agents' own" if keep_models else "")}
        identities |= {f"the {role}": model.identity() for role, model in others.items()}
        for (team, _), each in prepared.configs.items():
            identities[f"the models of {team}"] = ", ".join(sorted({model.identity() for model in models_of(each)}))
        return cls(
            seed=prepared.experiment.seed,
            temperature=config.settings.get("user_temperature"),
            max_episode_calls=config.limits.model_calls,
            max_episode_tokens=config.limits.tokens,
            max_episode_seconds=config.limits.seconds,
            tools=prepared.experiment.tools,
            last_turn=config.last_turn,
            keep_models=keep_models,
            model=prepared.model.name,
            user_model=prepared.user_model.name if "user model" in others else None,
            judge_model=prepared.judge_model.name if "judge model" in others else None,
            identities=identities,
        )


class Origin(msgspec.Struct, kw_only=True):
    """It names data and never code: a folder may come from anyone, and reading it must run nothing."""

    suite: str | None = None
    """A built-in's name or a task file's path."""
    split: str | None = None
    options: dict[str, Any] = {}
    coordination: bool | None = None
    own_scoring: bool = False
    """The agents' file has scorers or metrics."""
    settings: EpisodeSettings | None = None
    """None in a folder that version 0.1 wrote."""
    besides_rules: dict[str, str] = {}
    """For the user's own tasks, the hashes by which `rejudge` knows that only their rule checks have changed."""

    @classmethod
    def read(cls, store: Store) -> "Origin":
        return msgspec.convert(store.setting("origin") or {}, cls)

    @classmethod
    def of(cls, prepared: PreparedExperiment, store: Store) -> "Origin":
        settings = EpisodeSettings.of(prepared)
        earlier = cls.read(store) if store.has_finished_episodes() else cls()
        if earlier.settings:  # It may know other teams.
            settings.identities = earlier.settings.identities | settings.identities
        experiment, suite = prepared.experiment, prepared.suite
        choice = str(experiment.suite) if isinstance(experiment.suite, str | Path) else ""
        is_file = choice not in SUITES and Path(choice).is_file()
        own = bool(suite.scorers) or not all(isinstance(metric, Coordination) for metric in suite.metrics)
        new = [task for task in prepared.tasks if choice not in SUITES and repr(task.id) not in earlier.besides_rules]
        return cls(
            suite=str(Path(choice).absolute()) if is_file else choice if choice in SUITES else None,
            split=None if any(task.split for task in suite.tasks) else experiment.split,  # A column only selects.
            options=msgspec.to_builtins(dict(experiment.options), enc_hook=str),
            coordination=any(isinstance(metric, Coordination) for metric in suite.metrics),
            own_scoring=is_file and own,
            settings=settings,
            besides_rules=earlier.besides_rules | hashes_besides_rules(suite, new),
        )

    def experiment(self, suite: Any, agents: Any) -> Experiment:
        """`suite` and `agents` are the user's, where they are given."""
        if suite is None and not (self.suite and (self.suite in SUITES or _is_task_file(self.suite))):
            was = f"It was {self.suite}. " if self.suite else ""
            raise InputError(f"The folder's suite is your own code, or has moved. {was}Name it with --suite.")
        if self.own_scoring and suite is None and agents is None:
            raise InputError("The folder was scored by functions in your agents' file. Name it with --agents FILE.py")
        made = (
            {"split": self.split, "options": self.options} if isinstance(suite, str | None) or callable(suite) else {}
        )
        given = {"suite": suite or self.suite, "agents": agents, "coordination": self.coordination}
        return Experiment.of(with_file(given | made))


def _is_task_file(path: str) -> bool:
    return Path(path).is_file() and Path(path).suffix.lower() != ".toml"
