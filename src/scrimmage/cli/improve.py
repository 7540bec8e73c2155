"""`scrimmage improve`."""

import sys
from typing import Annotated, Any

from typer import Exit, Option

from scrimmage.cli import options
from scrimmage.cli.compare import print_results
from scrimmage.cli.settings import with_settings


@with_settings()
def improve(
    settings: dict[str, Any],
    writer_model: Annotated[str | None, Option(metavar="M", help="Writes the new texts.  [default: --model]")] = None,
    max_episodes: Annotated[
        int | None, Option(metavar="N", help="In all, the final comparison included.  [default: 4 for each task]")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Rewrite one team's instructions and descriptions, and test the rewrite on held-out tasks."""
    from scrimmage.experiment.improve.run import improve_team

    with options.resumable():
        results = improve_team(settings | {"writer_model": writer_model, "max_episodes": max_episodes})
    print_results(results, as_json)
    if results.unfinished:
        print(results.unfinished, file=sys.stderr)
    if results.stopped or not (results.improvement and results.improvement.tasks):
        raise Exit(1)
