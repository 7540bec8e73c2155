from pathlib import Path
from typing import Annotated

from typer import Option

from scrimmage.cli import options
from scrimmage.cli.serve import MaxCalls, Model, Team


def chat(
    team: Team,
    model: Model = None,
    model_setting: options.ModelSettings = None,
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

    setup = Setup.load(team, model, options.parse_model_settings(model_setting))
    return Terminal(setup, save, verbosity, Limits(model_calls=max_calls)).run()
