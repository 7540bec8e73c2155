from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

from scrimmage.cli import options


def verdict(
    file: Annotated[Path, Argument(help="A table with team, task, trial and score, and optionally distractors.")],
    margin: options.Margin = None,
    as_json: options.AsJson = False,
) -> None:
    """Say which team wins, from any table of scores."""
    from scrimmage.analysis.stats.verdict import verdict as decide
    from scrimmage.report import formatting, terminal
    from scrimmage.suites.task_file.scores import read_score_rows

    rows = read_score_rows(file)
    decided = decide(rows) if margin is None else decide(rows, margin=margin)
    if as_json:
        options.print_json(asdict(decided))
    else:
        terminal.print_pairs(decided.pairs)
        print(formatting.printable(decided.summary))
