"""Reading experiment.toml."""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from scrimmage.experiment.settings import listed
from scrimmage.experiment.user_code import allow_imports_from, is_reference
from scrimmage.suites.catalog import SUITES
from scrimmage.util.errors import InputError
from scrimmage.util.paths import read_limited
from scrimmage.util.secrets import HIDDEN
from scrimmage.util.text import file_text

MAX_BYTES = 1 << 20


def with_file(settings: dict[str, Any]) -> dict[str, Any]:
    """If the suite is an experiment file, its settings, under those that were given."""
    given = {name: value for name, value in settings.items() if value is not None}
    suite = given.get("suite")
    if suite is None or not is_experiment_file(suite):
        return given
    del given["suite"]
    stored = read_experiment_file(Path(suite))
    stored.pop("measured", None)
    if stored.get("suite") == "":
        raise InputError(f"{suite} names no tasks, as they were made in Python. Set its suite to a task file.")
    for table in ("prices", "variants", "options", "model_settings"):
        if isinstance(stored.get(table), dict):
            given[table] = stored[table] | dict(given.get(table, {}))
    if given.keys() & {"tasks", "sample"}:  # Either replaces the other.
        stored = {name: value for name, value in stored.items() if name not in ("tasks", "sample")}
    return without_hidden(stored | given, suite)


def is_experiment_file(name: object) -> bool:
    return isinstance(name, str | Path) and str(name).lower().endswith(".toml")


def read_experiment_file(path: Path) -> dict[str, Any]:
    """Its settings, and in a winner.toml the digest of the team that was `measured`."""
    return _anchored(_read(path), path.parent)


def without_hidden(settings: dict[str, Any], path: object) -> dict[str, Any]:
    """Refuses a winner.toml's placeholder for a secret, which would otherwise be sent as one."""

    def check(name: str, value: object) -> None:
        if isinstance(value, Mapping):
            for key, inner in value.items():
                check(f"{name}.{key}", inner)
        elif isinstance(value, str) and HIDDEN in value and not name.endswith((".instructions", ".description")):
            how = "with --model-setting" if name.startswith("model_settings.") else "in a copy of the file"
            raise InputError(f"{path} holds no secrets, so it lacks {name}. Give that again {how}.")

    for name, value in settings.items():
        check(name, value)
    return settings


def _read(path: Path) -> dict[str, Any]:
    example, tasks = "`scrimmage init` writes an example.", "Tasks belong in a file of their own, named by suite."
    text = file_text(read_limited(path, MAX_BYTES, if_missing=example, if_large=tasks), str(path))
    try:
        settings = {name.replace("-", "_"): value for name, value in tomllib.loads(text).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    if not settings:
        raise InputError(f"{path} is empty: it has no settings. {example}")
    return settings


def _anchored(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Files are named relative to the experiment, wherever it is run from."""

    def beside(value: Any) -> Any:
        return str(folder / Path(value).expanduser()) if isinstance(value, str) else value

    def code(value: Any) -> Any:
        if isinstance(value, dict):  # A model's name and settings.
            return {key: beside(inner) if key == "ca_bundle" else inner for key, inner in value.items()}
        if isinstance(value, str) and (value.endswith(".py") or ".py:" in value):
            return beside(value)
        if is_reference(value):
            allow_imports_from(folder.resolve())
        return value

    for place in listed(settings.pop("python_path", [])):
        allow_imports_from(Path(beside(str(place))).resolve())
    if isinstance(settings.get("tasks"), str) and "suite" not in settings and Path(settings["tasks"]).suffix:
        settings["suite"] = settings.pop("tasks")
    for name in settings.keys() & {"out", "gate", "gate_summary", "failed_in"}:
        settings[name] = beside(settings[name])
    for name in settings.keys() & {"agents", "model", "model_settings", "user_model", "judge_model"}:
        settings[name] = code(settings[name])
    suite = settings.get("suite")
    if (
        isinstance(suite, str)
        and suite not in SUITES
        and (".py:" in suite or (Path(suite).suffix and ":" not in suite))
    ):
        settings["suite"] = beside(suite)
    variants = settings["variants"] if isinstance(settings.get("variants"), dict) else {}
    for key in settings.keys() & {"teams", "models"}:
        settings[key] = [name if str(name) in variants else code(name) for name in listed(settings[key])]
    _anchor_variants(variants, code)
    return settings


def _anchor_variants(variants: dict[str, Any], code: Callable[[Any], Any]) -> None:
    for variant in (each for each in variants.values() if isinstance(each, dict)):
        options, models = (part if isinstance(part := variant.get(key), dict) else {} for key in ("options", "models"))
        models |= {agent: code(model) for agent, model in models.items()}
        for table in (variant, options):
            table |= {k: code(v) for k, v in table.items() if k in ("team", "model") or k[-6:] in ("_model", "-model")}
