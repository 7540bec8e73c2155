from typing import Annotated

from typer import Option

from scrimmage.cli import options


def rejudge(
    folder: options.Folder,
    judge_model: Annotated[str, Option(metavar="M", help="The new judge.")],
    out: Annotated[str, Option(metavar="DIR", help="For the copy. The same command on the same DIR resumes.")],
    suite: Annotated[str | None, Option(help="If it is your own code, or its task file has moved.")] = None,
    agents: Annotated[str | None, Option(metavar="FILE.py", help="If that file holds scorers or metrics.")] = None,
    concurrency: Annotated[int | None, Option(metavar="N", help="Episodes at once.  [default: 8]")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Judge a folder's episodes again with another model, into a copy."""
    from scrimmage.cli.compare import show
    from scrimmage.experiment.rejudge import rejudge as run

    with options.resumable():
        found = run(folder, judge_model=judge_model, out=out, suite=suite, agents=agents, concurrency=concurrency)
    show(found, as_json)
