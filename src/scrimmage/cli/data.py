import os
import pkgutil
import sys
from typing import Annotated

from typer import Argument, Option, Typer

from scrimmage.util.errors import InputError

DATA_SETS = {
    "tau-bench": "scrimmage.suites.tau.fetch:DATA",
    "multiagentbench": "scrimmage.suites.multiagentbench.data:DATA",
}

app = Typer(help="Fetch a benchmark's data.", rich_markup_mode=None)


@app.command()
def fetch(
    name: Annotated[str, Argument(help="tau-bench or multiagentbench")],
    source: Annotated[str | None, Option("--from", metavar="CLONE", help="A clone, or a mirror's URL.")] = None,
) -> None:
    """Download the pinned commit, or read a clone of it, into your cache."""
    if name not in DATA_SETS:
        raise InputError.unknown("data set", name, DATA_SETS)
    print(f"{name} is in {pkgutil.resolve_name(DATA_SETS[name]).fetch(source)}")
    if os.environ.get("SCRIMMAGE_DATA"):
        print("SCRIMMAGE_DATA is set, so runs read that folder instead. Unset it to use this one.", file=sys.stderr)
