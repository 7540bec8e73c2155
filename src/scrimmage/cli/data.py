import os
import sys
from typing import Annotated

from typer import Argument, Option, Typer

from scrimmage.core.errors import InputError

app = Typer(help="Fetch a benchmark's data.", rich_markup_mode=None)


@app.command()
def fetch(
    name: Annotated[str, Argument(help="tau-bench")],
    source: Annotated[str | None, Option("--from", metavar="CLONE", help="A clone, or a mirror's URL.")] = None,
) -> None:
    """Download the pinned commit, or read a clone of it, into your cache."""
    if name != "tau-bench":
        raise InputError.unknown("data set", name, ["tau-bench"])
    from scrimmage.suites.tau.fetch import fetch as fetch_tau

    print(f"tau-bench is in {fetch_tau(source)}")
    if os.environ.get("SCRIMMAGE_DATA"):
        print("SCRIMMAGE_DATA is set, so runs read that folder instead. Unset it to use this one.", file=sys.stderr)
