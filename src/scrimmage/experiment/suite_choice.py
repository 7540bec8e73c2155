"""From the `suite` and `agents` settings to a suite."""

import inspect
import logging
import pkgutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import pydantic

from scrimmage.agents.member import Member
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.user_code import UserCode
from scrimmage.harness.scoring.coordination import Coordination, coordination
from scrimmage.harness.suite import Suite
from scrimmage.suites.catalog import SUITES
from scrimmage.util.errors import InputError

# What an agents file may define besides `agents`, for the tasks of a task file.
SUITE_PARTS = (
    *("environment", "scorers", "metrics", "judged", "snapshot"),
    *("solution", "blind_policies", "user_tools", "team_guards"),
)


def load_suite(experiment: Experiment, code: UserCode | None = None) -> Suite:
    """The `suite` setting is a built-in's name, a task file, a reference to a Suite, a Suite, or a list of tasks."""
    suite = _chosen(experiment, code or UserCode())
    if experiment.tools == "recorded":
        suite = replace(suite, recorded_tools=True)
        if not any(task.steps for task in suite.tasks):
            logging.getLogger(__name__).warning(
                "No task of %s has a recorded conversation, so every tool call will fail. "
                "`scrimmage task LOGS --all` writes tasks that have one.",
                suite.name,
            )
    others = [metric for metric in suite.metrics if not isinstance(metric, Coordination)]
    if experiment.coordination in (None, len(others) < len(suite.metrics)):
        return suite
    return replace(suite, metrics=[*others, coordination()] if experiment.coordination else others)


def _chosen(experiment: Experiment, code: UserCode) -> Suite:
    choice: Any = experiment.suite
    parts = _parts(experiment.agents, code)
    options = {name.replace("-", "_"): value for name, value in experiment.options.items()}
    if isinstance(choice, str) and choice in SUITES:
        choice = pkgutil.resolve_name(SUITES[choice])
    elif isinstance(choice, str) and ":" in choice and not Path(choice).exists():
        choice = code.resolve(choice)
    if callable(choice):
        if experiment.split and "split" in inspect.signature(choice).parameters:
            return _assembled(_made(choice, options | {"split": experiment.split}), parts)
        choice = _made(choice, options)
    elif options:
        raise InputError(f"This suite takes no options. Leave out {_flag(next(iter(options)))}.")
    suite = _assembled(choice, parts)
    if experiment.split and not any(task.split for task in suite.tasks):
        raise InputError(f"{suite.name} has no splits. Leave out --split, or give its tasks a split column.")
    return suite


def _assembled(choice: Any, parts: dict[str, Any]) -> Suite:
    if isinstance(choice, Suite):
        own = {name: parts[name] for name in ("agents", "team_guards") if name in parts}
        return replace(choice, **own, lineup=None, single=None) if parts else choice
    if isinstance(choice, list | tuple):
        return Suite("tasks", choice, **parts)
    if not isinstance(choice, str | Path):
        raise InputError(f"{choice!r} is not a suite. Give a name, a task file, a Suite or a list of tasks.")
    path = Path(choice)
    if not (path.suffix or path.exists()):
        raise InputError.unknown("suite", str(choice), [*SUITES, "a task file", "experiment.toml"])
    from scrimmage.suites.task_file.tasks import read_task_file

    tasks, warnings = read_task_file(path, scored=not parts.get("scorers"))
    return Suite(path.stem, tasks, **parts, notes={"task file": " ".join(warnings)} if warnings else {})


def _made(make: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Options come as text from the command line, so each is converted to its parameter's type."""
    parameters = inspect.signature(make, eval_str=True).parameters
    for name, value in options.items():
        if name not in parameters:
            known = f"Its options: {', '.join(parameters)}." if parameters else "It has no options."
            raise InputError(f"This suite does not take {_flag(name)}. {known}")
        if (kind := parameters[name].annotation) is not inspect.Parameter.empty:
            try:
                options[name] = pydantic.TypeAdapter(kind).validate_python(value)
            except pydantic.ValidationError as error:
                raise InputError(f"{_flag(name)} cannot be {value!r}. {error.errors()[0]['msg']}.") from None
    return make(**options)


def _flag(option: str) -> str:
    return "--split" if option == "split" else f"--option {option}"


def _parts(agents: Any, code: UserCode) -> dict[str, Any]:
    if agents is None:
        return {}
    parts, source = {"agents": agents}, "agents"
    if isinstance(agents, str | Path):
        found, source = code.resolve(str(agents)), f"`agents` in {agents}"
        if not isinstance(found, ModuleType):
            parts, source = {"agents": found}, str(agents)
            found = code.resolve(source.rpartition(":" if ":" in source else ".")[0])
        elif hasattr(found, "agents"):
            parts = {"agents": found.agents}
        else:
            raise InputError(f"{agents} defines no `agents`. Add a line like: agents = [billing, support]")
        parts |= {name: getattr(found, name) for name in SUITE_PARTS if hasattr(found, name)}
    members = parts["agents"]
    if not (isinstance(members, list | tuple) and members and all(isinstance(each, Member) for each in members)):
        raise InputError(f"{source} must be a list of at least one Agent, not {members!r:.80}.")
    return parts
