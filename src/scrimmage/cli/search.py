"""`scrimmage search`."""

import sys
from typing import Annotated, Any

from typer import Exit, Option

from scrimmage.cli import options
from scrimmage.cli.compare import print_results
from scrimmage.cli.settings import with_settings


@with_settings()
def search(
    settings: dict[str, Any],
    models: Annotated[
        str | None, Option(metavar="M1,M2", help="Choose each agent's model from these.  [default: only --model]")
    ] = None,
    budget: Annotated[float | None, Option(metavar="USD", help="The most that the folder may cost.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the best team, and each agent's model, within a budget."""
    from scrimmage.experiment.search.run import search_teams

    with options.resumable():
        results = search_teams(settings | {"models": models, "budget": budget})
    print_results(results, as_json)
    if results.unfinished:
        print(results.unfinished, file=sys.stderr)
    if results.stopped or not results.choice:
        raise Exit(1)
