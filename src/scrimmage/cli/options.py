"""Options that several commands share."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from scrimmage.util.errors import InputError

Folder = Annotated[Path, Argument(metavar="DIR", help="A folder that compare or serve wrote.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Margin = Annotated[float | None, Option(help="The largest gap in score that counts as equivalent.  [default: 0.05]")]
MaxTaskCost = Annotated[float | None, Option(metavar="USD", help="Choose no team whose mean cost a task is higher.")]
MaxTaskSeconds = Annotated[
    float | None, Option(metavar="S", help="Choose no team whose 95th percentile of time is higher.")
]
Agents = Annotated[str | None, Option(metavar="FILE.py", help="A file or package.module whose `agents` is a list.")]
Split = Annotated[str | None, Option(help="A part of the suite, such as test, dev or train for tau-bench.")]
SuiteOptions = Annotated[list[str] | None, Option("--option", metavar="NAME=VALUE", help="One of the suite's own.")]
Tasks = Annotated[int | None, Option(metavar="N", help="Only the first N tasks.")]
Teams = Annotated[
    str | None, Option(metavar="A,B", help="Such as single,swarm,supervisor,as-tools, or package.module:function.")
]
Distractors = Annotated[str | None, Option(metavar="0,2,6", help="Numbers of unrelated domains to add.  [default: 0]")]
Prices = Annotated[
    list[str] | None,
    Option("--price", metavar="MODEL=IN,OUT", help="Dollars per million tokens, optionally with ,CACHED,CACHE_WRITE."),
]
ModelSettings = Annotated[
    list[str] | None,
    Option("--model-setting", metavar="NAME=VALUE", help="Of the model, such as reasoning_effort=low or wire=chat."),
]


def parse_model_settings(options: list[str] | None) -> dict[str, Any] | None:
    """A value is JSON where it can be, and otherwise text. Dots in a name nest it."""
    settings: dict[str, Any] = {}
    for option in options or ():
        name, _, written = (part.strip() for part in option.partition("="))
        *groups, last = names = name.split(".")
        if not (all(names) and written):
            raise InputError(f"--model-setting {name!r:.40} needs a name and a value, as in reasoning_effort=low")
        table: Any = settings
        for group in groups:
            table = table.setdefault(group, {}) if isinstance(table, dict) else table
        if not isinstance(table, dict) or last in table:
            raise InputError(f"--model-setting gives {name} twice. Give it once.")
        table[last] = _setting_value(name, written)
    return settings or None


def _setting_value(name: str, written: str) -> Any:
    try:
        return json.loads(written.lower() if written.lower() in ("true", "false") else written)
    except (ValueError, RecursionError):
        if written[0] in "[{":
            raise InputError(f"The --model-setting {name} is not valid JSON. Put it in single quotes.") from None
        return written


def parse_prices(options: list[str] | None) -> dict[str, list[float]] | None:
    prices = {}
    for option in options or ():
        model, _, figures = option.rpartition("=")
        try:
            prices[model] = [float(figure) for figure in figures.split(",")]
        except ValueError:
            model = ""
        if not model:
            raise InputError(f"--price cannot be {option!r}. Write it like openai:gpt-6.2-sol=2,10")
    return prices or None


def parse_options(options: list[str] | None) -> dict[str, str] | None:
    for option in options or ():
        if "=" not in option:
            raise InputError(f"--option cannot be {option!r}. Write it like mode=cycle")
    return dict(option.split("=", 1) for option in options or ()) or None


@contextmanager
def output_kept_clean() -> Iterator[None]:
    """What the user's code prints, and the programs that it starts, goes to standard error."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


@contextmanager
def resumable(*, resumes: bool = True) -> Iterator[None]:
    """Around a sweep: keeps the output clean, and says on Ctrl-C that nothing is lost."""
    try:
        with output_kept_clean():
            yield
    except KeyboardInterrupt:
        again = "the same command resumes" if resumes else "a gate starts afresh"
        print(f"\nInterrupted. Finished episodes are kept, and {again}.", file=sys.stderr)
        raise Exit(130) from None


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))
