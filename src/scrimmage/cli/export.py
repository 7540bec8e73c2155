from pathlib import Path
from typing import Annotated

from typer import Option

from scrimmage.cli import options
from scrimmage.util.errors import InputError


def export(
    folder: options.Folder,
    format: Annotated[
        str | None, Option(help="jsonl, csv, parquet, tau, svg or png.  [default: by --out, else jsonl]")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A file, or a folder for all charts.  [default: standard output]")
    ] = None,
    team: Annotated[str | None, Option(help="Only this team.")] = None,
    distractors: Annotated[int | None, Option(metavar="N", help="Only this number of distractors.")] = None,
    events: Annotated[bool, Option("--events", help="With jsonl, add each episode's log.")] = False,
    chart: Annotated[str | None, Option(help="With svg or png: score, tokens, cost or frontier.")] = None,
) -> None:
    """Write a folder's episodes as a table or a tau-bench result file, or its charts as pictures."""
    from scrimmage.harness.store import Store
    from scrimmage.report.export import files

    out = None if out == Path("-") else out
    kind = files.choose_format(format, out)
    if events and kind != "jsonl":
        raise InputError("Only --format jsonl can hold --events. Leave one of them out.")
    if chart and kind not in ("svg", "png"):
        raise InputError("--chart needs --format svg or --format png.")
    with Store(folder) as store:
        episodes = files.choose_episodes(store, team, distractors)
        if kind in ("svg", "png"):
            files.export_charts(store, episodes, kind, out, chart=chart)
        else:
            files.export_episodes(store, episodes, kind, out, events=events)
