from typing import Annotated

from typer import Option

from scrimmage.cli import options


def rejudge(
    folder: options.Folder,
    out: Annotated[str, Option(metavar="DIR", help="For the copy. The same command on the same DIR resumes.")],
    judge_model: Annotated[str | None, Option(metavar="M", help="A new judge. Without it, no model is called.")] = None,
    suite: Annotated[str | None, Option(help="If it is your own code, or its task file has moved.")] = None,
    agents: Annotated[
        str | None, Option(metavar="FILE.py", help="If that file holds scorers, metrics or write marks.")
    ] = None,
    concurrency: Annotated[int | None, Option(metavar="N", help="Episodes at once.  [default: 8]")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Score a folder again into a copy, with corrected checks or another judge."""
    from scrimmage.cli.compare import show
    from scrimmage.experiment.rejudge import rejudge as run

    with options.resumable():
        found = run(folder, judge_model=judge_model, out=out, suite=suite, agents=agents, concurrency=concurrency)
    show(found, as_json)
