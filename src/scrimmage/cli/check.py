"""`scrimmage check`."""

from contextlib import nullcontext
from dataclasses import asdict
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from scrimmage.cli import options
from scrimmage.util.text import printable

if TYPE_CHECKING:
    from scrimmage.experiment.probes import Finding

WIDTH = 110
INDENT = " " * 23


def check(
    model: Annotated[str, Argument(metavar="MODEL", help="Such as openai:gpt-6.2-sol, local, or FILE.py:name.")],
    model_setting: options.ModelSettings = None,
    price: options.Prices = None,
    as_json: options.AsJson = False,
) -> int:
    """Try a model's tool calls, handoffs, typed answers, streaming, usage, caching and price, for a few cents."""
    import asyncio

    from scrimmage.experiment.probes import ModelProbe
    from scrimmage.experiment.user_code import UserCode
    from scrimmage.models.prices import Price
    from scrimmage.report.formatting import counted, dollars

    findings: list[Finding] = []

    def found(finding: "Finding") -> None:
        findings.append(finding)
        if not as_json:
            print(_lines(finding), flush=True)

    prices = {name: Price.of(figures) for name, figures in (options.parse_prices(price) or {}).items()}
    with options.output_kept_clean():
        probe = ModelProbe(UserCode().model(model, **options.parse_model_settings(model_setting) or {}), prices)
    with options.output_kept_clean() if as_json else nullcontext():
        asyncio.run(probe.run(found))
    works, spent = all(finding.status != "failed" for finding in findings), probe.spent
    if as_json:
        about = {"model": probe.model.name, "wire": probe.wire, "ok": works, "checks": [*map(asdict, findings)]}
        options.print_json(about | {"retried": probe.retried, "model_calls": spent.model_calls, "cost": spent.cost})
        return int(not works)
    lines = ["", *(fill(f"A request was sent again after: {reason}", WIDTH) for reason in probe.retried[:5])]
    wire = f" in the {probe.wire} format" if probe.wire else ""
    cost = "an unknown amount" if spent.cost is None else dollars(spent.cost)
    if spent.model_calls:
        lines.append(f"{counted(spent.model_calls, 'call')} to {probe.model.name}{wire} cost {cost}.")
    flags = " (with the same flags)" if model_setting or price else ""
    lines.append(
        f"Next: scrimmage compare --model {model}{flags}" if works else "Put right what failed, and check again."
    )
    print(printable("\n".join(lines)))
    return int(not works)


def _lines(finding: "Finding") -> str:
    start = f"{finding.status:<9}{finding.name.replace('_', ' '):<14}"
    said = [(start, finding.detail), (INDENT, finding.advice)]
    wrapped = [
        fill(text, WIDTH, initial_indent=first, subsequent_indent=INDENT, break_on_hyphens=False)
        for first, text in said
        if text
    ]
    return printable("\n".join(wrapped))
