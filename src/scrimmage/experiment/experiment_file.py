"""Reading experiment.toml."""

import tomllib
from pathlib import Path
from typing import Any

from scrimmage.experiment.settings import listed
from scrimmage.experiment.user_code import allow_imports_from, is_reference
from scrimmage.suites.catalog import SUITES
from scrimmage.util.errors import InputError
from scrimmage.util.paths import read_limited
from scrimmage.util.text import file_text

MAX_BYTES = 1 << 20


def with_file(settings: dict[str, Any]) -> dict[str, Any]:
    """If the suite is an experiment file, its settings, under those that were given."""
    given = {name: value for name, value in settings.items() if value is not None}
    suite = given.get("suite")
    if not (isinstance(suite, str | Path) and str(suite).lower().endswith(".toml")):
        return given
    del given["suite"]
    stored = _anchored(_read(Path(suite)), Path(suite).parent)
    for table in ("prices", "variants", "options", "model_settings"):
        if isinstance(stored.get(table), dict):
            given[table] = stored[table] | dict(given.get(table, {}))
    if given.keys() & {"tasks", "sample"}:  # Either replaces the other.
        stored = {name: value for name, value in stored.items() if name not in ("tasks", "sample")}
    return stored | given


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
        if isinstance(value, str) and (value.endswith(".py") or ".py:" in value):
            return beside(value)
        if is_reference(value):
            allow_imports_from(folder.resolve())
        return value

    if isinstance(settings.get("tasks"), str) and "suite" not in settings and Path(settings["tasks"]).suffix:
        settings["suite"] = settings.pop("tasks")
    for name in settings.keys() & {"out", "gate", "failed_in"}:
        settings[name] = beside(settings[name])
    for name in settings.keys() & {"agents", "model", "user_model", "judge_model"}:
        settings[name] = code(settings[name])
    suite = settings.get("suite")
    if (
        isinstance(suite, str)
        and suite not in SUITES
        and (".py:" in suite or (Path(suite).suffix and ":" not in suite))
    ):
        settings["suite"] = beside(suite)
    if "teams" in settings:
        settings["teams"] = [code(name) for name in listed(settings["teams"])]
    for variant in settings["variants"].values() if isinstance(settings.get("variants"), dict) else ():
        for name in variant.keys() & {"team", "model"} if isinstance(variant, dict) else ():
            variant[name] = code(variant[name])
    return settings
