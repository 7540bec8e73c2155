import os
import pkgutil
import sys
from typing import Annotated

from typer import Argument, Option, Typer

from scrimmage.util.errors import InputError

DATA_SETS = {
    "tau-bench": "scrimmage.suites.tau.fetch:DATA",
    "tau2-bench": "scrimmage.suites.tau2.fetch:DATA",
    "multiagentbench": "scrimmage.suites.multiagentbench.data:DATA",
}

app = Typer(help="Fetch a benchmark's data.", rich_markup_mode=None)


@app.command()
def fetch(
    name: Annotated[str, Argument(help="tau-bench, tau2-bench, multiagentbench, or one suite of the last two.")],
    source: Annotated[str | None, Option("--from", metavar="CLONE", help="A clone, or a mirror's URL.")] = None,
) -> None:
    """Download the pinned commit, or read a clone of it, into your cache."""
    data_sets = {known: pkgutil.resolve_name(reference) for known, reference in DATA_SETS.items()}
    by_name = data_sets | {suite: each for each in data_sets.values() for suite in each.parts if suite}
    if name not in by_name:
        raise InputError.unknown("data set", name, by_name)
    print(f"{name} is in {by_name[name].fetch(source, part='' if name in data_sets else name)}")
    if os.environ.get("SCRIMMAGE_DATA"):
        print("SCRIMMAGE_DATA is set, so runs read that folder instead. Unset it to use this one.", file=sys.stderr)
