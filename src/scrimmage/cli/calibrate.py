import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from scrimmage.cli import options


def calibrate(
    source: Annotated[
        Path,
        Argument(
            metavar="FILE",
            help="A table with a column for each rater, or with item, rater and label. Or CaSiNo or Who&When.",
        ),
    ],
    judge_model: Annotated[
        list[str] | None, Option(metavar="M", help="A model that labels the items too. Repeat it for several.")
    ] = None,
    question: Annotated[str, Option(metavar="TEXT", help="What judges decide about each row's text column.")] = "",
    raters: Annotated[str, Option(metavar="A,B", help="Only these raters.  [default: all]")] = "",
    order: Annotated[str, Option(metavar="LOW,HIGH", help="Labels that are words, from lowest to highest.")] = "",
    level: Annotated[
        Literal["nominal", "ordinal", "interval"] | None, Option(help="The scale.  [default: as the labels look]")
    ] = None,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="Only N items, always the same ones.")] = None,
    step_by_step: Annotated[
        bool, Option("--step-by-step", help="Judges read a Who&When run a step at a time, with a call for each.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Say how far a judge agrees with people's labels, or with other judges."""
    import msgspec

    from scrimmage.analysis.calibration.calibrate import calibrate as run
    from scrimmage.experiment.user_code import UserCode
    from scrimmage.report import formatting
    from scrimmage.report.calibration import print_calibration

    judges = [UserCode().model(name) for name in judge_model or ()]
    calibration = run(
        source,
        judges=judges,
        question=question,
        raters=_listed(raters),
        order=_listed(order),
        level=level,
        sample=sample,
        step_by_step=step_by_step,
    )
    if as_json:
        options.print_json(msgspec.to_builtins(calibration))
    else:
        print_calibration(calibration)
    if failed := [judge for judge in calibration.judges if judge.problem or judge.unanswered == judge.asked]:
        print(*map(formatting.judge_problem, failed), sep="\n", file=sys.stderr)
        raise Exit(1)


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
