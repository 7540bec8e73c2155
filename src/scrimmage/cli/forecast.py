from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from scrimmage.cli import options
from scrimmage.cli.settings import Sample
from scrimmage.util.errors import InputError

if TYPE_CHECKING:
    from scrimmage.experiment.forecast.forecast import Forecast


def forecast(
    file: Annotated[Path, Argument(help="Logs, tau-bench results, or a folder that compare or serve wrote.")],
    suite: Annotated[str | None, Option(metavar="S", help="Whose agents to play it with, or experiment.toml.")] = None,
    agents: options.Agents = None,
    teams: options.Teams = None,
    distractors: options.Distractors = None,
    tasks: options.Tasks = None,
    sample: Sample = None,
    split: options.Split = None,
    seed: Annotated[int | None, Option(metavar="S", help="Draws and orders the distractors.")] = None,
    model: Annotated[str | None, Option(metavar="M", help="Whose price to use. It is never called.")] = None,
    price: options.Prices = None,
    from_team: Annotated[str | None, Option(metavar="TEAM", help="Whose episodes to read from a folder.")] = None,
    chart: Annotated[Path | None, Option(metavar="FILE", help="Draw tokens against distractors: .svg or .png.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Count what each team would spend on recorded conversations, with no model."""
    import asyncio

    from scrimmage.experiment.experiment_file import with_file
    from scrimmage.experiment.forecast.forecast import forecast as run
    from scrimmage.experiment.settings import Experiment

    if chart and chart.suffix.lower() not in (".svg", ".png"):
        raise InputError(f"--chart cannot be {chart}. Name a file that ends in .svg or .png.")
    given = {"suite": suite, "agents": agents, "teams": teams, "distractors": distractors, "tasks": tasks}
    given |= {"sample": sample, "split": split, "seed": seed, "model": model}
    settings = with_file({**given, "prices": options.parse_prices(price)})
    with options.output_kept_clean():
        found = asyncio.run(run(file, Experiment.of({"suite": "", **settings}), from_team))
    if as_json:
        options.print_json(found.to_json())
    else:
        _print(found)
    if chart:
        _draw(found, chart)


def _print(found: "Forecast") -> None:
    from scrimmage.report import formatting
    from scrimmage.report.terminal import print_table

    first = found.cells[0]
    rows = (
        (
            cell.team + (" (at least)" if cell.lower_bound else ""),
            cell.distractors,
            formatting.whole(cell.model_calls),
            formatting.whole(cell.input_tokens),
            formatting.whole(cell.output_tokens),
            f"{cell.tokens_per_conversation.mean / first.tokens_per_conversation.mean:.3f}",
            formatting.dollars(cell.cost),
        )
        for cell in found.cells
    )
    print(formatting.printable(f"Totals over {found.source}.\n"))
    print_table(
        ("team", "distr.", "calls", "input\ntokens", "output\ntokens", "tokens over\nfirst row's", "cost"), rows
    )
    print(formatting.printable("\n".join(found.assumptions)))


def _draw(found: "Forecast", path: Path) -> None:
    from scrimmage.report.charts import against_distractors, png, svg

    labels = {c.team: c.team + (" (at least)" if c.lower_bound else "") for c in found.cells}
    points = [(labels[c.team], c.distractors, *c.tokens_per_conversation) for c in found.cells]
    title = "Forecast tokens per conversation" + (", estimated" if found.estimated else "")
    spec = against_distractors(title, points, list(labels.values()), {"axis": {"format": "~s"}})
    try:
        path.write_bytes(png(spec) if path.suffix.lower() == ".png" else svg(spec).encode())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give another --chart.") from None
