"""Writing winner.toml: an experiment file that holds one team, as it was measured."""

import os
import pkgutil
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import tomli_w

from scrimmage.agents.member import Member
from scrimmage.analysis.comparison import WINNER, Comparison
from scrimmage.core.model import Model
from scrimmage.experiment.fingerprint import team_digest
from scrimmage.experiment.prepared import PreparedExperiment, default_model
from scrimmage.experiment.references import References, Unwritable
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.team_specs import TeamSpec, models_in
from scrimmage.suites.catalog import SUITES
from scrimmage.teams.base.catalog import ARCHITECTURES
from scrimmage.util.atomic import replacing
from scrimmage.util.secrets import HIDDEN, redacted

HEADING = """\
# The chosen team, as it was measured. `scrimmage chat`, `serve` and `compare` take this file, and so does `load_team`.
# It is written again with each run in its folder. Relative paths start from here.
"""
# These are written by rules of their own, or are about one run and not about the team. All others are copied.
_NOT_COPIED = {"suite", "options", "agents", "teams", "variants", "distractors", "prices", "failed_in"}
_NOT_COPIED |= {"model", "model_settings", "user_model", "judge_model"}
_NOT_COPIED |= {"out", "progress", "cache", "workers", "cluster", "stop_early", "resume_anyway"}


def with_winner(results: Comparison, prepared: PreparedExperiment) -> Comparison:
    """The results, with their choice written to winner.toml."""
    if not results.choice:
        remove_winner(results.folder)
        return results
    if note := write_winner(prepared, results.choice.team, results.choice.distractors, results.folder):
        return replace(results, winner=None, notes=[*results.notes, note])
    return replace(results, winner=results.folder / WINNER)


def write_winner(prepared: PreparedExperiment, label: str, distractors: int, folder: Path) -> str:
    """Write the team of this label to the folder's winner.toml. Where that cannot be done, returns a note on why."""
    spec = next(spec for spec in prepared.team_specs if spec.label == label)
    try:
        text = _WinnerFile(prepared, spec, distractors, folder).text()
    except Unwritable as error:
        remove_winner(folder)
        return (
            f"No {WINNER} was written, as {error}. Define it in a file of its own, and name that, "
            'as in agents="agents.py" or model="agents.py:model".'
        )
    with replacing(folder / WINNER) as partial:
        partial.write_bytes(text.encode())
    return ""


def remove_winner(folder: Path) -> None:
    """An earlier run's team must not pass for this one's."""
    (folder / WINNER).unlink(missing_ok=True)


class _WinnerFile:
    def __init__(self, prepared: PreparedExperiment, spec: TeamSpec, level: int, folder: Path) -> None:
        self._prepared, self._experiment, self._spec, self._level = prepared, prepared.experiment, spec, level
        self._names = References(folder, prepared.code)

    def text(self) -> str:
        experiment, label, variant = self._experiment, self._spec.label, self._variant()
        defaults = Experiment()
        copied = (each.name for each in fields(Experiment) if each.name not in _NOT_COPIED)
        settings = {
            "suite": self._suite(),
            "agents": None if experiment.agents is None else self._names.code(experiment.agents, "the list of agents"),
            "teams": [label],
            "distractors": [self._level] if self._level else None,
            **{
                name: value
                for name in copied
                if not name.startswith("gate") and (value := getattr(experiment, name)) != getattr(defaults, name)
            },
            "failed_in": experiment.failed_in and self._names.path(experiment.failed_in),
            **self._models(),
            "options": self._plain(experiment.options, "the suite's option") or None,
            "prices": self._prices() or None,
            "variants": None if variant == {"team": label} else {label: variant},
            "python_path": list(self._names.python_path) or None,
            "measured": team_digest(self._prepared, self._spec, self._level),
        }
        body = tomli_w.dumps(self._plain({k: v for k, v in settings.items() if v is not None}, "", hide=False))
        return "".join([HEADING, *self._remarks(body, has_tasks=bool(settings["suite"])), "\n", body])

    def _remarks(self, body: str, *, has_tasks: bool) -> list[str]:
        remarks = {
            "# No key is kept here. Set the provider's variable, such as OPENAI_API_KEY.\n": self._names.keyed,
            f"# No secret is kept here. Give each {HIDDEN} value again, with --model-setting or in a copy.\n": (
                HIDDEN in body
            ),
            "# The tasks were made in Python. To compare again, name a task file as the suite.\n": not has_tasks,
        }
        return [remark for remark, applies in remarks.items() if applies]

    def _suite(self) -> str:
        suite = self._experiment.suite
        if isinstance(suite, str) and suite in SUITES:
            return suite
        try:
            return self._names.code(suite, f"the suite {self._prepared.suite.name}")
        except Unwritable:
            if isinstance(suite, list | tuple):  # Tasks alone are no part of the team.
                return ""
            raise

    def _variant(self) -> dict[str, Any]:
        spec = self._spec
        texts = {name: {k: v for k, v in change.items() if k != "model"} for name, change in spec.changes.items()}
        variant = {
            "team": self._architecture(),
            "model": spec.model and self._names.model(spec.model),
            "options": self._plain({**spec.kept_options, **spec.options}, "the option"),
            "models": {name: self._names.model(model) for name, model in models_in(spec.changes)},
            "agents": {name: text for name, text in texts.items() if text},
        }
        return {key: value for key, value in variant.items() if value}

    def _architecture(self) -> str:
        source = self._spec.source or self._spec.architecture
        if isinstance(source, str) and (
            source in self._prepared.suite.games or source.replace("_", "-") in ARCHITECTURES
        ):
            return source
        if str(getattr(source, "__module__", "")).startswith("scrimmage.teams.") and not isinstance(source, Member):
            for name, place in ARCHITECTURES.items():
                if pkgutil.resolve_name(place) is source:
                    return name
        return self._names.code(source, f"the team {self._spec.label}")

    def _models(self) -> dict[str, Any]:
        prepared, experiment, spec = self._prepared, self._experiment, self._spec
        # With no model named, the default may have come from another team, which the file will not have.
        alone = default_model(prepared.agents, [spec])
        is_borrowed = not experiment.model and prepared.model.identity() != prepared.code.model(alone).identity()
        settings: dict[str, Any] = {}
        if experiment.model or (is_borrowed and not spec.model):
            written = self._names.model(prepared.model)
            table = written if isinstance(written, dict) else {"name": written}
            settings = {"model": table.pop("name"), "model_settings": table or None}
            settings |= {"keep_models": True} if is_borrowed else {}
        in_use = prepared.models_in_use()
        for role in ("user model", "judge model"):
            setting = role.replace(" ", "_")
            if role in in_use and (getattr(experiment, setting) or (is_borrowed and spec.model)):
                settings[setting] = self._names.model(in_use[role][0])
        return settings

    def _prices(self) -> dict[str, Any]:
        """`compare` refuses a price for a model that is not in use."""
        prepared, key = self._prepared, (self._spec.label, self._level)
        in_use = {model.name for group in prepared.models_in_use(key).values() for model in group}
        has_foreign = any(member.opaque for member in prepared.configs[key].team.walk())
        return {name: price for name, price in self._experiment.prices.items() if name in in_use or has_foreign}

    def _plain(self, table: Mapping[str, Any], noun: str, *, hide: bool = True) -> dict[str, Any]:
        """The table in values that TOML has."""

        def plain(name: str, value: Any) -> Any:
            if isinstance(value, Model) and name.replace("-", "_").endswith("_model") and noun == "the option":
                return plain(name, self._names.model(value))
            if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
                return {key: plain(key, inner) for key, inner in value.items()}
            if isinstance(value, list | tuple):
                return [plain(name, inner) for inner in value]
            if isinstance(value, str | int | float | os.PathLike):
                return os.fspath(value) if isinstance(value, os.PathLike) else value
            kind = "None" if value is None else f"a {type(value).__name__}"
            raise Unwritable(f"{noun or 'the setting'} {name} is {kind}, which TOML cannot hold")

        written = {name: plain(name, value) for name, value in table.items()}
        return redacted(written) if hide else written
