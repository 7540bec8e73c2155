"""Finding a stored episode, and setting its experiment up again."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from scrimmage.experiment import fingerprint
from scrimmage.experiment.origin import Origin
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.settings import Experiment
from scrimmage.harness.record import Key, Summary
from scrimmage.harness.store import Store
from scrimmage.util.errors import InputError

MODELS = {"model": "the model", "user_model": "the user model", "judge_model": fingerprint.JUDGE_MODEL}
NUMBERS = {
    "seed": ("the seed", r"^(-?\d+)$"),
    "temperature": ("the temperature", r"^(\d+(?:\.\d+)?)$"),
    "max_episode_calls": ("the limits", r"model_calls=(\d+)"),
    "max_episode_tokens": ("the limits", r"tokens=(\d+)"),
    "max_episode_seconds": ("the limits", r"seconds=(\d+(?:\.\d+)?)"),
}
"""Settings that the folder's facts tell, and where."""


def find_episode(store: Store, **wanted: object) -> Summary:
    """Each part of the key may be left out where the folder has only one value of it."""
    episodes = store.summaries()
    if not episodes:
        raise InputError(f"{store.folder} holds no episode yet. Run compare first.")
    for part, value in wanted.items():
        known = list(dict.fromkeys(str(getattr(episode, part)) for episode in episodes))
        if (len(known) > 1) if value is None else (str(value) not in known):
            problem = f"Say which {part}" if value is None else f"No such episode has {part} {value!r}"
            raise InputError(f"{problem}. Give --{part} one of: {', '.join(known[:20])}{'...' * (len(known) > 20)}")
        episodes = [episode for episode in episodes if value is None or str(getattr(episode, part)) == str(value)]
    return episodes[0]


def arena_for(
    store: Store, key: Key, settings: Mapping[str, Any], *, named: bool
) -> tuple[PreparedExperiment, list[str]]:
    """The arena, and notes on models that are not as they were. `named`: the user typed the team's name."""
    stored: fingerprint.Fingerprint = store.setting("facts") or {}
    given = {name: value for name, value in settings.items() if value is not None}
    Experiment.of(given)
    origin = msgspec.convert(store.setting("origin") or {}, Origin)
    experiment = origin.experiment(given.pop("suite", None), given.pop("agents", None))
    experiment = replace(experiment, **_recovered(stored, experiment) | given)
    if experiment.teams is None and ":" in key.team and not named:  # Reading a folder must run nothing.
        raise InputError(f"The team is code, which is run only when you name it. Add --team {key.team}")
    teams = [key.team] if experiment.teams is None else experiment.teams
    experiment = replace(experiment, teams=teams, distractors=[key.distractors], tasks=10**9, stop_early=False)
    prepared = PreparedExperiment(experiment)
    if experiment.model is None and "the model" in stored and _models_changed(stored, prepared):
        keep = stored["the model"].endswith("agents' own")
        prepared = PreparedExperiment(
            replace(experiment, model=_name(stored["the model"]), keep_models=keep), prepared.code.sources
        )
    current = {
        name: value for name, value in fingerprint.full_fingerprint(prepared).items() if not _is_about_models(name)
    }
    changed = fingerprint.differences(stored, current)
    if changed or not prepared.includes(msgspec.structs.replace(key, trial=0)):
        raise InputError(
            f"The episode was played under other terms. Changed: {'; '.join(changed[:3]) or 'the teams or tasks'}.\n"
            "Undo that, or name what compare was given with --suite and --agents."
        )
    return prepared, [f"Not as in the stored episode: {change}." for change in _models_changed(stored, prepared)]


def _recovered(stored: fingerprint.Fingerprint, experiment: Experiment) -> dict[str, Any]:
    settings: dict[str, Any] = {"last_turn": stored.get("--last-turn") == "True"}
    for setting, (fact, pattern) in NUMBERS.items():
        if found := re.search(pattern, stored.get(fact, "")):
            settings[setting] = float(found[1]) if "." in found[1] else int(found[1])
    for setting in ("user_model", "judge_model"):
        name = _name(stored.get(MODELS[setting], ""))
        if name and name != _name(stored.get("the model", "")) and getattr(experiment, setting) is None:
            settings[setting] = name
    return settings


def _models_changed(stored: fingerprint.Fingerprint, prepared: PreparedExperiment) -> list[str]:
    def without_prices(known: fingerprint.Fingerprint) -> fingerprint.Fingerprint:
        return {name: re.sub(r" at \(.*?\) dollars", "", known[name]) for name in known if _is_about_models(name)}

    return fingerprint.differences(without_prices(stored), without_prices(fingerprint.full_fingerprint(prepared)))


def _is_about_models(fact: str) -> bool:
    return fact.startswith(tuple(MODELS.values()))


def _name(fact: str) -> str:
    """A model's fact goes on with its settings and its price."""
    return re.split(r" \{| at \(|, but for", fact)[0]
