import sys
from textwrap import fill
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from scrimmage.cli import options
from scrimmage.suites.catalog import SUITES

if TYPE_CHECKING:
    from scrimmage.analysis.comparison import Comparison


def _text(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


def compare(
    suite: Annotated[
        str | None,
        Argument(help="A built-in suite, a task file, experiment.toml, or FILE.py:name.  [default: helpdesk]"),
    ] = None,
    teams: options.Teams = None,
    distractors: options.Distractors = None,
    tasks: options.Tasks = None,
    trials: Annotated[int | None, _text("K", "Times to play each task.  [default: 1]")] = None,
    agents: options.Agents = None,
    split: options.Split = None,
    option: options.SuiteOptions = None,
    seed: Annotated[int | None, _text("S", "Draws and orders the distractors.  [default: 0]")] = None,
    model: Annotated[str | None, _text("M", "Such as openai:gpt-4o.  [default: the agents' own, or local]")] = None,
    user_model: Annotated[str | None, _text("M", "Plays the user.  [default: --model]")] = None,
    judge_model: Annotated[str | None, _text("M", "Judges rubrics and more.  [default: --model]")] = None,
    coordination: Annotated[
        bool | None,
        Option("--coordination/--no-coordination", help="Judge each round's teamwork.  [default: the suite's choice]"),
    ] = None,
    keep_models: Annotated[bool | None, Option("--keep-models", help="Agents' own models win over --model.")] = None,
    temperature: Annotated[float | None, _text("T", "The team's.  [default: the suite's]")] = None,
    price: options.Prices = None,
    max_cost: Annotated[float | None, _text("USD", "Start no more episodes once the folder has cost this.")] = None,
    max_episode_calls: Annotated[int | None, _text("N", "The team's model calls in one episode.")] = None,
    max_episode_tokens: Annotated[int | None, _text("N", "The team's tokens in one episode.")] = None,
    max_episode_seconds: Annotated[float | None, _text("S", "The team's time in one episode.")] = None,
    last_turn: Annotated[bool | None, Option("--last-turn", help="Answer a user who agrees and stops at once.")] = None,
    cache: Annotated[
        bool | None, Option("--cache/--no-cache", help="Reuse replies to the same request and trial.")
    ] = None,
    retries: Annotated[int | None, _text("N", "Of each failed request.  [default: 7]")] = None,
    concurrency: Annotated[int | None, _text("N", "Episodes at once.  [default: 8]")] = None,
    workers: Annotated[int | None, _text("N", "Play episodes in this many local processes.")] = None,
    cluster: Annotated[str | None, _text("ADDRESS", "Play episodes on this Dask scheduler's workers.")] = None,
    margin: options.Margin = None,
    stop_early: Annotated[bool | None, Option("--stop-early", help="Drop a team once it is beaten.")] = None,
    gate: Annotated[str | None, _text("BASELINE_DIR", "Exit 1 if a team scores significantly less than there.")] = None,
    floor: Annotated[bool | None, Option("--floor/--no-floor", help="Also score an agent that does nothing.")] = None,
    out: Annotated[
        str | None, _text("DIR", "The same command on the same DIR resumes.  [default: under runs/]")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Run teams on a suite's tasks, and say which wins."""
    settings = {name: value for name, value in locals().items() if name not in ("price", "option", "as_json")}
    from scrimmage.experiment.compare import compare as run

    try:
        with options.output_kept_clean():
            comparison = run(**settings, prices=options.parse_prices(price), options=options.parse_options(option))
    except KeyboardInterrupt:
        print("\nInterrupted. Finished episodes are kept, and the same command resumes.", file=sys.stderr)
        raise Exit(130) from None
    show(comparison, as_json)


# \b keeps the lines as they are, so that no name is broken at its hyphen.
compare.__doc__ = f"{compare.__doc__}\n\n\b\n" + fill(f"Suites: {', '.join(SUITES)}.", 76, break_on_hyphens=False)


def show(comparison: "Comparison", as_json: bool) -> None:
    from scrimmage.report.terminal import print_comparison

    if as_json:
        options.print_json(comparison.to_json())
        print(*comparison.notes, sep="\n", file=sys.stderr)
    else:
        print_comparison(comparison)
    if comparison.remaining:
        count = "1 episode is" if comparison.remaining == 1 else f"{comparison.remaining:,} episodes are"
        left = f"{count} left, which the same command will play."
        print(f"{comparison.stopped} {left}".strip(), file=sys.stderr)
    if comparison.stopped or comparison.regressions or not all(cell.scored for cell in comparison.cells):
        raise Exit(1)
