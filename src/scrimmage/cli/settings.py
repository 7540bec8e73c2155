"""An experiment's settings as flags, declared once for every command that takes them."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

from scrimmage.cli import options

Command = Callable[..., None]
Sample = Annotated[int | None, Option(metavar="N", help="N tasks drawn at random by the seed. A larger N keeps them.")]
Tags = Annotated[list[str] | None, Option("--tag", metavar="A,B", help="Only the tasks with one of these tags.")]
FailedIn = Annotated[str | None, Option(metavar="DIR", help="Only the tasks that some team failed in that run.")]
Tools = Annotated[
    str | None,
    Option(metavar="live|recorded", help="With recorded, no tool runs: the task's log answers.  [default: live]"),
]


def _text(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


def _settings(
    suite: Annotated[
        str | None,
        Argument(help="A built-in suite, a task file, experiment.toml, or FILE.py:name.  [default: helpdesk]"),
    ] = None,
    teams: options.Teams = None,
    distractors: options.Distractors = None,
    tasks: options.Tasks = None,
    sample: Sample = None,
    tag: Tags = None,
    failed_in: FailedIn = None,
    trials: Annotated[int | None, _text("K", "Times to play each task.  [default: 1]")] = None,
    agents: options.Agents = None,
    split: options.Split = None,
    option: options.SuiteOptions = None,
    seed: Annotated[
        int | None, _text("S", "Draws tasks and distractors. Unless 0, seeds models.  [default: 0]")
    ] = None,
    model: Annotated[
        str | None, _text("M", "Such as openai:gpt-6.2-sol, or FILE.py:name.  [default: the agents' own, or local]")
    ] = None,
    model_setting: options.ModelSettings = None,
    user_model: Annotated[str | None, _text("M", "Plays the user.  [default: --model]")] = None,
    judge_model: Annotated[str | None, _text("M", "Judges rubrics and more.  [default: --model]")] = None,
    coordination: Annotated[
        bool | None,
        Option("--coordination/--no-coordination", help="Judge each round's teamwork.  [default: the suite's choice]"),
    ] = None,
    keep_models: Annotated[bool | None, Option("--keep-models", help="Agents' own models win over --model.")] = None,
    temperature: Annotated[float | None, _text("T", "The team's.  [default: the suite's]")] = None,
    price: options.Prices = None,
    max_cost: Annotated[float | None, _text("USD", "Stop once the folder has cost this.")] = None,
    max_episode_calls: Annotated[int | None, _text("N", "The team's model calls in one episode.")] = None,
    max_episode_tokens: Annotated[int | None, _text("N", "The team's tokens in one episode.")] = None,
    max_episode_seconds: Annotated[float | None, _text("S", "The team's time in one episode.")] = None,
    tools: Tools = None,
    last_turn: Annotated[bool | None, Option("--last-turn", help="Answer a user who agrees and stops at once.")] = None,
    cache: Annotated[
        bool | None, Option("--cache/--no-cache", help="Reuse replies to the same request and trial.")
    ] = None,
    retries: Annotated[int | None, _text("N", "Of each failed request.  [default: 7]")] = None,
    concurrency: Annotated[int | None, _text("N", "Episodes at once.  [default: 8]")] = None,
    workers: Annotated[int | None, _text("N", "Play episodes in this many local processes.")] = None,
    cluster: Annotated[str | None, _text("ADDRESS", "Play episodes on this Dask scheduler's workers.")] = None,
    margin: options.Margin = None,
    max_task_cost: options.MaxTaskCost = None,
    max_task_seconds: options.MaxTaskSeconds = None,
    stop_early: Annotated[bool | None, Option("--stop-early", help="Drop a team once it is beaten.")] = None,
    gate: Annotated[
        str | None, _text("BASELINE_DIR", "Play afresh, and exit 1 if a team scores less than there.")
    ] = None,
    gate_min_score: Annotated[float | None, _text("SHARE", "The gate also needs this score, such as 0.8.")] = None,
    gate_max_unscored: Annotated[float | None, _text("SHARE", "Of a team's episodes.  [default: 0.1]")] = None,
    gate_max_cost_rise: Annotated[float | None, _text("SHARE", "Over the baseline, where 0.2 is 20%.")] = None,
    gate_tags: Annotated[str | None, _text("A,B", "Tasks with these tags must pass.")] = None,
    gate_summary: Annotated[str | None, _text("FILE", "Write the gate's result here, as Markdown.")] = None,
    floor: Annotated[bool | None, Option("--floor/--no-floor", help="Also score blind policies, as a floor.")] = None,
    out: Annotated[
        str | None, _text("DIR", "The same command on the same DIR resumes.  [default: under runs/]")
    ] = None,
    resume_anyway: Annotated[
        bool | None, Option("--resume-anyway", help="Resume though a server, or what your code uses, has changed.")
    ] = None,
) -> dict[str, Any]:
    """The keywords of `scrimmage.compare` for these flags. None stands for a flag that was not given."""
    given = {name: value for name, value in locals().items() if name not in ("price", "option", "model_setting")}
    given["model_settings"] = options.parse_model_settings(model_setting)
    return given | {"prices": options.parse_prices(price), "options": options.parse_options(option)}


def with_settings(*, without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Add these flags to a command, whose first parameter gets them as one mapping. Its own flags win over them."""

    def decorate(command: Command) -> Command:
        own = dict(list(inspect.signature(command).parameters.items())[1:])
        shared = {k: v for k, v in inspect.signature(_settings).parameters.items() if k not in (*without, *own)}

        @wraps(command)
        def run(**flags: Any) -> None:
            command(_settings(**{name: flags.pop(name) for name in shared}), **flags)

        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (shared | own).values()]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate
