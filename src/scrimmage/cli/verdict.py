from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

from scrimmage.cli import options


def verdict(
    file: Annotated[Path, Argument(help="A table with team, task, trial and score, and perhaps cost and seconds.")],
    margin: options.Margin = None,
    max_task_cost: options.MaxTaskCost = None,
    max_task_seconds: options.MaxTaskSeconds = None,
    as_json: options.AsJson = False,
) -> None:
    """Choose a team, from any table of scores."""
    from scrimmage.analysis.stats.verdict import verdict as decide
    from scrimmage.report import terminal
    from scrimmage.suites.task_file.scores import read_score_rows

    rows = read_score_rows(file)
    decided = decide(
        rows, margin=0.05 if margin is None else margin, max_task_cost=max_task_cost, max_task_seconds=max_task_seconds
    )
    if as_json:
        options.print_json(asdict(decided))
    else:
        terminal.print_verdict(decided)
