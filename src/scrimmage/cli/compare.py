"""`scrimmage compare`."""

import sys
from textwrap import fill
from typing import TYPE_CHECKING, Any

from typer import Exit

from scrimmage.cli import options
from scrimmage.cli.settings import with_settings
from scrimmage.suites.catalog import SUITES

if TYPE_CHECKING:
    from scrimmage.analysis.comparison import Comparison


@with_settings()
def compare(settings: dict[str, Any], as_json: options.AsJson = False) -> None:
    """Run teams on a suite's tasks, and say which wins."""
    from scrimmage.experiment.compare import compare as run

    with options.resumable(resumes=not settings["gate"]):
        comparison = run(**settings)
    show(comparison, as_json)


# \b keeps the lines as they are, so that no name is broken at its hyphen.
compare.__doc__ = f"{compare.__doc__}\n\n\b\n" + fill(f"Suites: {', '.join(SUITES)}.", 76, break_on_hyphens=False)


def print_results(comparison: "Comparison", as_json: bool) -> None:
    from scrimmage.report.terminal import print_comparison

    if as_json:
        options.print_json(comparison.to_json())
        print(*comparison.notes, sep="\n", file=sys.stderr)
    else:
        print_comparison(comparison)


def show(comparison: "Comparison", as_json: bool) -> None:
    print_results(comparison, as_json)
    if comparison.remaining:
        count = "1 episode is" if comparison.remaining == 1 else f"{comparison.remaining:,} episodes are"
        left = f"{count} left{'' if comparison.gate else ', which the same command will play'}."
        print(f"{comparison.stopped} {left}".strip(), file=sys.stderr)
    if (
        comparison.stopped
        or (comparison.gate and not comparison.gate.met)
        or not all(cell.scored for cell in comparison.cells)
    ):
        raise Exit(1)
