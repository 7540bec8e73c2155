import re
from pathlib import Path
from typing import Annotated

from typer import Option

from scrimmage.cli import options
from scrimmage.cli.serve import ContextName, MaxCalls, Model, Team
from scrimmage.util.errors import InputError


def chat(
    team: Team,
    model: Model = None,
    model_setting: options.ModelSettings = None,
    context: ContextName = None,
    header: Annotated[
        list[str] | None, Option(metavar="NAME:VALUE", help="For `context` to find in the request.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Save here after each turn, and resume from here if it exists.")
    ] = None,
    verbosity: Annotated[
        int, Option(metavar="N", min=0, max=2, help="0: answers. 1: handoffs and calls too. 2: everything, whole.")
    ] = 1,
    max_calls: MaxCalls = 100,
) -> int:
    """Talk to a team, and see its handoffs, tool calls and cost. Piped input is one message a line."""
    from scrimmage.core.limits import Limits
    from scrimmage.serve.setup import Setup
    from scrimmage.serve.terminal import Terminal

    headers = [_header(text) for text in header or ()]
    setup = Setup.load(team, model, options.parse_model_settings(model_setting), context)
    return Terminal(setup, save, verbosity, Limits(model_calls=max_calls), headers).run()


def _header(text: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"\s*([\w-]+)\s*[:=](.*)", text)):
        raise InputError("A header is written like --header 'X-User: ada'.")
    return found[1], found[2].strip()
