import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from scrimmage.cli import options


def analyze(
    source: Annotated[
        Path,
        Argument(
            metavar="DIR",
            help="A folder that compare wrote, or a file or folder of chat logs, traces, tau-bench results, "
            "Who&When runs or LLMafia games.",
        ),
    ],
    team: Annotated[str | None, Option(metavar="NAME", help="Only this team's episodes.")] = None,
    task: Annotated[str | None, Option(metavar="ID", help="Only this task's episodes.")] = None,
    judge_model: Annotated[
        str | None, Option(metavar="M", help="Also ask this model for failure modes and blame, where a task failed.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep imported logs in a folder that view opens.")] = None,
    step_by_step: Annotated[
        bool, Option("--step-by-step", help="The judge reads a log a step at a time, with a call for each.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Show how teams coordinated, round by round: roles, alliances, protocol and failures."""
    from scrimmage.analysis.analyze import analyze as run
    from scrimmage.experiment.user_code import UserCode
    from scrimmage.report import coordination, formatting

    judge = UserCode().model(judge_model) if judge_model else None
    analysis = run(source, team=team, task=task, judge=judge, out=out, step_by_step=step_by_step)
    if as_json:
        print(coordination.to_json(analysis))
    else:
        coordination.print_analysis(analysis)
    if out:
        print(formatting.printable(f"Open it with: scrimmage view {out}"), file=sys.stderr)
    if analysis.judge and analysis.judge.unanswered:
        print(formatting.judge_problem(analysis.judge), file=sys.stderr)
        raise Exit(1)
