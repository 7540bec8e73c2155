"""From the `suite` and `agents` settings to a suite."""

import inspect
import pkgutil
from pathlib import Path
from typing import Any

from scrimmage.agents.member import Member
from scrimmage.core.errors import InputError
from scrimmage.experiment.user_code import UserCode
from scrimmage.harness.suite import Suite
from scrimmage.suites.catalog import SUITES

# What an agents file may define besides `agents`, for the tasks of a task file.
SUITE_PARTS = ("environment", "scorers", "snapshot", "solution")


def load_suite(choice: Any, agents: Any = None, split: str | None = None, code: UserCode | None = None) -> Suite:
    """`choice` is a built-in's name, a task file, a reference to a Suite, a Suite, or a list of tasks."""
    code = code or UserCode()
    parts = _parts(agents, code)
    if isinstance(choice, str) and choice in SUITES:
        make = pkgutil.resolve_name(SUITES[choice])
        if split and "split" not in inspect.signature(make).parameters:
            raise InputError(f"{choice} has no splits. Leave out --split.")
        choice = make(split) if split else make()
    elif split:
        raise InputError("Only the tau-bench suites have splits. Leave out --split.")
    elif isinstance(choice, str) and ":" in choice and not Path(choice).exists():
        found = code.resolve(choice)
        choice = found() if callable(found) else found
    if isinstance(choice, Suite):
        return Suite(**vars(choice) | {"agents": parts["agents"]}) if parts else choice
    if isinstance(choice, list | tuple):
        return Suite("tasks", choice, **parts)
    if not isinstance(choice, str | Path):
        raise InputError(f"{choice!r} is not a suite. Give a name, a task file, a Suite or a list of tasks.")
    path = Path(choice)
    if not (path.suffix or path.exists()):
        raise InputError.unknown("suite", str(choice), [*SUITES, "a task file", "experiment.toml"])
    from scrimmage.suites.task_file.tasks import read_tasks

    return Suite(path.stem, read_tasks(path, scored=not parts.get("scorers")), **parts)


def _parts(agents: Any, code: UserCode) -> dict[str, Any]:
    if agents is None:
        return {}
    parts, source = {"agents": agents}, "agents"
    if isinstance(agents, str | Path):
        module, source = code.file(agents), f"`agents` in {agents}"
        if not hasattr(module, "agents"):
            raise InputError(f"{agents} defines no `agents`. Add a line like: agents = [billing, support]")
        parts = {name: getattr(module, name) for name in ("agents", *SUITE_PARTS) if hasattr(module, name)}
    members = parts["agents"]
    if not (isinstance(members, list | tuple) and members and all(isinstance(each, Member) for each in members)):
        raise InputError(f"{source} must be a list of at least one Agent, not {members!r:.80}.")
    return parts
