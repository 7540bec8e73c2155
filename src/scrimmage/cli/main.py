"""The `scrimmage` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from scrimmage.cli import data
from scrimmage.util.errors import InputError, ScrimmageError
from scrimmage.util.text import printable
from scrimmage.util.version import version as installed_version

COMMANDS = (
    "compare",
    "search",
    "improve",
    "init",
    "check",
    "report",
    "view",
    "export",
    "verdict",
    "forecast",
    "audit",
    "analyze",
    "why",
    "whatif",
    "calibrate",
    "rejudge",
    "rescore",
    "chat",
    "serve",
    "task",
)
"""Each is the function of that name in the module of that name."""

app = typer.Typer(
    help="Define agents once, run them as any team, and learn which team wins on your tasks.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # Its tracebacks show local variables, which may hold keys.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for name in COMMANDS:
    app.command()(getattr(import_module(f"scrimmage.cli.{name}"), name))
app.add_typer(data.app, name="data")


def _show_version(asked: bool) -> None:
    if asked:
        print(installed_version())
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> int:
    """Exit codes: 0 done, 1 failed or a gate not met, 2 bad input, 130 interrupted."""
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        if os.environ.get("SCRIMMAGE_TRACE"):
            import_module("scrimmage.tracing.exporter").trace_from_environment()
        return app(arguments or ["--help"], prog_name="scrimmage", standalone_mode=False) or 0
    except ScrimmageError as error:
        return _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} See scrimmage --help.", 2)
    except (KeyboardInterrupt, typer.Abort):
        return _fail("Interrupted.", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _fail(message: str, code: int) -> int:
    print(printable(f"scrimmage: {message}", " "), file=sys.stderr)
    return code
