"""The commands to run after a comparison, a search or an improvement."""

from shlex import quote
from typing import NamedTuple

from scrimmage.analysis.comparison import Comparison


class NextCommand(NamedTuple):
    line: str
    purpose: str


def next_commands(comparison: Comparison) -> list[NextCommand]:
    folder, commands = quote(str(comparison.folder)), []
    # An improvement's failures are on held-out tasks: a fix that is made from them would spoil the next verdict.
    if any(cell.failures for cell in comparison.cells) and not comparison.improvement:
        commands.append(NextCommand(f"scrimmage why {folder}", "shows what goes wrong"))
    if comparison.gate and not comparison.gate.met:
        commands.append(NextCommand(f"scrimmage view {folder}", "opens the episodes that failed the gate"))
    elif comparison.winner and not comparison.unfinished:
        commands.append(NextCommand(f"scrimmage serve {quote(str(comparison.winner))}", "serves the chosen team"))
    return commands or [NextCommand(f"scrimmage view {folder}", "opens every episode")]
