"""Finding a stored episode, and setting its experiment up again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from scrimmage.experiment import fingerprint
from scrimmage.experiment.origin import MODEL_ENTRIES, EpisodeSettings, Origin
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.replay import legacy
from scrimmage.experiment.replay.selection import episodes_with
from scrimmage.experiment.resume import first_release_teams
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.user_code import is_reference
from scrimmage.harness.record import Key, Summary
from scrimmage.harness.store import Store
from scrimmage.util.errors import InputError

_AS_STORED = (
    "seed",
    "temperature",
    "max_episode_calls",
    "max_episode_tokens",
    "max_episode_seconds",
    "last_turn",
    "tools",
)


def find_episode(store: Store, **wanted: Any) -> Summary:
    """Each part of the key may be left out where the folder has only one value of it."""
    return episodes_with(store, only_one=True, **wanted)[0]


def prepare_again(
    store: Store, key: Key, settings: Mapping[str, Any], *, named: bool
) -> tuple[PreparedExperiment, list[str]]:
    """The experiment, and notes on what is not as it was. `named`: the user typed the team's name."""
    stored: fingerprint.Fingerprint = store.setting(fingerprint.SETTING) or {}
    given = {name: value for name, value in settings.items() if value is not None}
    Experiment.of(given)
    origin = Origin.read(store)
    experiment = origin.experiment(given.pop("suite", None), given.pop("agents", None))
    played = origin.settings or legacy.settings_of(stored)
    experiment = replace(experiment, **_restored(played, replace(experiment, **given)) | given)
    is_code = ":" in key.team or is_reference(key.team)
    if experiment.teams is None and is_code and not named:  # Reading a folder must run nothing.
        raise InputError(f"The team is code, which is run only when you name it. Add --team {key.team}")
    teams = [key.team] if experiment.teams is None else experiment.teams
    experiment = replace(experiment, teams=teams, distractors=[key.distractors], tasks=10**9, sample=None)
    experiment = replace(experiment, tag=(), failed_in=None, stop_early=False)
    prepared = PreparedExperiment(experiment)
    if experiment.model is None and played.model and _models_changed(played, prepared):
        experiment = replace(experiment, model=_model_name(played, "model"), keep_models=played.keep_models)
        prepared = PreparedExperiment(experiment, prepared.code.sources)
    prepared.keep_first_release_options(first_release_teams(store))
    terms = {name: value for name, value in stored.items() if not name.startswith(MODEL_ENTRIES)}
    changed = fingerprint.differences(terms, fingerprint.full_fingerprint(prepared))
    if changed or not prepared.includes(msgspec.structs.replace(key, trial=0)):
        raise InputError(
            f"The episode was played under other terms. Changed: {'; '.join(changed[:3]) or 'the teams or tasks'}.\n"
            "Undo that, or name what compare was given with --suite and --agents."
        )
    notes = [f"Not as in the stored episode: {change}." for change in _models_changed(played, prepared)]
    if rules := fingerprint.scoring_change(stored, prepared.suite):
        notes.append(f"The stored episode {rules}.")
    return prepared, notes


def _restored(played: EpisodeSettings, experiment: Experiment) -> dict[str, Any]:
    settings = {name: value for name in _AS_STORED if (value := getattr(played, name)) is not None}
    for role in ("user_model", "judge_model"):
        if getattr(played, role) not in (None, played.model) and getattr(experiment, role) is None:
            settings[role] = _model_name(played, role)
    return settings


def _model_name(played: EpisodeSettings, role: str) -> str:
    name: str = getattr(played, role)
    if is_reference(name):
        raise InputError(
            f"The model {name} is code, which is run only when you name it. Add --{role.replace('_', '-')}"
        )
    return name


def _models_changed(played: EpisodeSettings, prepared: PreparedExperiment) -> list[str]:
    return fingerprint.differences(played.identities, EpisodeSettings.of(prepared).identities)
