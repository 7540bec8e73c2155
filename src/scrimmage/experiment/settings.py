"""Everything that `compare` can be told, by flag, by experiment.toml or in Python."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeVar

from scrimmage.agents.member import Member
from scrimmage.core.model import Model
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.util.errors import InputError

Keywords = ParamSpec("Keywords")
Returned = TypeVar("Returned")

# The least and the most of each whole-number setting.
_RANGES = {
    "tasks": (1, 10**9),
    "sample": (1, 10**9),
    "trials": (1, 100_000),
    "concurrency": (1, 10_000),
    "workers": (1, 256),
    "seed": (-(2**63), 2**63 - 1),
    "retries": (0, 100),
    "max_episode_calls": (1, 10**9),
    "max_episode_tokens": (1, 10**12),
}
_AMOUNTS = {"max_cost": math.inf, "margin": 1, "temperature": math.inf}
_AMOUNTS |= {"max_task_cost": math.inf, "max_task_seconds": math.inf, "gate_max_cost_rise": math.inf}
_SHARES = ("gate_min_score", "gate_max_unscored")
_SWITCHES = ("keep_models", "last_turn", "stop_early", "floor", "progress", "cache", "coordination", "resume_anyway")


@dataclass(frozen=True)
class Experiment:
    """The settings of `compare`. Each is also a flag, and a key of an experiment file.

    Args:
        suite: A built-in suite's name, a task file, an experiment file, a `Suite`, or a list of `Task`.
        split: A part of the suite, such as `test`: a built-in's, or the tasks that have this `split`.
        options: The suite's own options, by name.
        agents: A list of agents, or the Python file or module whose `agents` is one.
        teams: Architectures' or variants' names, `FILE.py:name`, built teams, or functions that build one from
            the agents. A mapping gives each a label.
        variants: By label, a team with other options or another model, or with `models` for single agents.
        distractors: Numbers of unrelated domains to add.
        tasks: Play only the first so many tasks.
        sample: Play so many tasks, drawn at random by the seed. A larger sample holds the smaller one.
        tag: Play only the tasks that have this tag, or one of these.
        failed_in: Play only the tasks that some team failed in this folder.
        trials: Times to play each task.
        seed: Draws the sample and the distractors. Any but 0 also seeds the models whose providers take a seed.
        model: Replaces the agents' own: a `Model`, a name such as `openai:gpt-6.2-sol`, or `FILE.py:name`.
        model_settings: What `get_model` takes besides the name of `model`, such as `reasoning_effort`.
        user_model: Plays the user. By default, `model`.
        judge_model: Judges rubrics and coordination. By default, `model`.
        coordination: Have the judge rate each round's teamwork. By default the suite decides.
        keep_models: Agents' own models win over `model`.
        temperature: The team's. By default the suite decides.
        prices: By model name, dollars per million input and output tokens.
        cache: Reuse the reply to the same request and trial.
        retries: Of each failed request.
        max_cost: Stop once the folder has cost this many dollars. At most one episode's cost is spent beyond it.
        max_episode_calls: The team's model calls in one episode.
        max_episode_tokens: The team's tokens in one episode.
        max_episode_seconds: The team's time in one episode.
        tools: `recorded` answers each tool call from the task's recorded conversation, and runs no tool.
        last_turn: Answer a simulated user who agrees to an action and stops in the same message.
        concurrency: Episodes at once.
        workers: Play episodes in this many local processes.
        cluster: Play episodes on the workers of the Dask scheduler at this address.
        out: The folder for the results. The same call on the same folder resumes.
        resume_anyway: Resume though a server's address has changed, or something that your code uses. Reports say so.
        progress: Show progress on standard error.
        margin: The largest gap in score that counts as equivalent.
        max_task_cost: Choose no team whose mean cost for a task, in dollars, is higher.
        max_task_seconds: Choose no team whose 95th percentile of time for a task is higher.
        stop_early: Drop a team once it is beaten.
        gate: An earlier run's folder. Every episode is played afresh, and no team may score less than there.
        gate_min_score: The least score, from 0 to 1, that each team needs for the gate.
        gate_max_unscored: The largest share of a team's episodes that may lack a score.
        gate_max_cost_rise: The largest rise in a team's cost over the baseline, where 0.2 is 20%.
        gate_tags: Tasks with any of these tags must pass in every trial.
        gate_summary: A file to write the gate's result to, as Markdown.
        floor: Also score blind policies, such as doing nothing. The best is the floor.
    """

    suite: str | Path | Suite | Sequence[Task] | Callable[..., Suite] = "helpdesk"
    _: KW_ONLY
    split: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    agents: str | Path | Sequence[Member] | None = None
    teams: Any = None  # Another library's agent, of any class, can be a team.
    variants: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    distractors: int | str | Sequence[int] = (0,)
    tasks: int | None = None
    sample: int | None = None
    tag: str | Sequence[str] = ()
    failed_in: Path | str | None = None
    trials: int = 1
    seed: int = 0

    model: Model | str | None = None
    model_settings: Mapping[str, Any] = field(default_factory=dict)
    user_model: Model | str | None = None
    judge_model: Model | str | None = None
    coordination: bool | None = None
    keep_models: bool = False
    temperature: float | None = None
    prices: Mapping[str, Any] = field(default_factory=dict)
    cache: bool = False
    retries: int | None = None

    max_cost: float | None = None
    max_episode_calls: int | None = None
    max_episode_tokens: int | None = None
    max_episode_seconds: float | None = None
    tools: Literal["live", "recorded"] = "live"
    last_turn: bool = False

    concurrency: int | None = None
    workers: int | None = None
    cluster: str | None = None
    out: Path | str | None = None
    resume_anyway: bool = False
    progress: bool = True

    margin: float = 0.05
    max_task_cost: float | None = None
    max_task_seconds: float | None = None
    stop_early: bool = False
    gate: Path | str | None = None
    gate_min_score: float | None = None
    gate_max_unscored: float = 0.1
    gate_max_cost_rise: float | None = None
    gate_tags: str | Sequence[str] = ()
    gate_summary: Path | str | None = None
    floor: bool = True

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Experiment":
        """None stands for a setting's default."""
        known = [each.name for each in fields(cls)]
        for name in settings:
            if name not in known:
                raise InputError.unknown("setting", name, known)
        return cls(**{name: value for name, value in settings.items() if value is not None})

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and (wanted := _wanted(name, value)):
                raise InputError(f"--{name.replace('_', '-')} cannot be {value!r}. Give {wanted}.")
        if self.model_settings and self.model is None:
            raise InputError("--model-setting changes the model that --model names. Give that too.")
        if self.tasks and self.sample:
            raise InputError("--tasks takes the first tasks, and --sample draws them at random. Give one of them.")
        if self.workers and self.cluster:
            raise InputError("--workers and --cluster cannot be combined. Give one of them.")

    @property
    def levels(self) -> list[int]:
        words = [str(level).strip() for level in listed(self.distractors)]
        if not words or not all(word.isdecimal() for word in words):
            raise InputError(f"--distractors cannot be {self.distractors!r}. Give whole numbers, such as 0,2,6.")
        return sorted(set(map(int, words)))


def keywords_of(
    settings: Callable[Keywords, object],
) -> Callable[[Callable[..., Returned]], Callable[Keywords, Returned]]:
    """Give a function of `**settings` that class's keywords, for type checkers, editors and `help`."""

    def declare(function: Callable[..., Returned]) -> Callable[Keywords, Returned]:
        returned = inspect.signature(function).return_annotation
        vars(function)["__signature__"] = inspect.signature(settings).replace(return_annotation=returned)
        purpose, arguments = ((inspect.getdoc(each) or "").partition("Args:") for each in (function, settings))
        function.__doc__ = "".join([purpose[0], *arguments[1:]])
        return function

    return declare


def listed(value: Any) -> list[Any]:
    """A list, from one, from text with commas, or from a lone item."""
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    return list(value) if isinstance(value, Sequence) else [value]


def _wanted(name: str, value: object) -> str:
    """What the setting takes, if this value is not that."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if name in _RANGES:
        least, most = _RANGES[name]
        fits = is_number and isinstance(value, int) and least <= value <= most
        return "" if fits else f"a whole number from {least} to {most:,}"
    if name == "max_episode_seconds":
        return "" if is_number and isinstance(value, int | float) and 0 < value < math.inf else "a number above 0"
    if name in _AMOUNTS:
        fits = is_number and isinstance(value, int | float) and 0 <= value < _AMOUNTS[name]
        return "" if fits else "a number of 0 or more" + (", below 1" if name == "margin" else "")
    if name in _SHARES:
        return "" if is_number and isinstance(value, int | float) and 0 <= value <= 1 else "a share from 0 to 1"
    if name == "tools":
        return "" if value in ("live", "recorded") else "live or recorded"
    if name in _SWITCHES:
        return "" if isinstance(value, bool) else "true or false"
    if name in ("variants", "prices", "options", "model_settings"):
        return "" if isinstance(value, Mapping) else "a table, by name"
    if name in ("out", "gate", "gate_summary", "failed_in", "cluster", "split"):
        return "" if isinstance(value, str | Path) else "text"
    return ""
