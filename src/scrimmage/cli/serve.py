from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrimmage.cli import options

Team = Annotated[str, Argument(metavar="TEAM", help="A winner.toml, or an agent or a team as FILE.py:name.")]
Model = Annotated[str | None, Option(metavar="M", help="Replaces the team's models.  [default: its own, else local]")]
MaxCalls = Annotated[int, Option(metavar="N", min=1, help="The most model calls for one message.")]
ContextName = Annotated[
    str | None,
    Option(metavar="FILE.py:name", help="Makes each request's Context.state.  [default: the file's `context`]"),
]


def serve(
    team: Team,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs a key.")] = "127.0.0.1",
    model: Model = None,
    model_setting: options.ModelSettings = None,
    context: ContextName = None,
    api_key: Annotated[
        list[str] | None, Option(metavar="KEY", help="One for each caller. Or set SCRIMMAGE_API_KEY=KEY1,KEY2.")
    ] = None,
    allow_origin: Annotated[list[str] | None, Option(metavar="URL", help="Let its web pages call the server.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where conversations are kept.  [default: runs/served-TEAM]")
    ] = None,
    concurrency: Annotated[int, Option(metavar="N", min=1, help="Requests beyond this get a 429.")] = 1000,
    max_request_mb: Annotated[float, Option(metavar="MB", min=0.001, max=1024, help="Larger ones get a 413.")] = 8,
    max_calls: MaxCalls = 100,
    drain: Annotated[float, Option(metavar="SECONDS", min=0, help="How long to finish requests on SIGTERM.")] = 30,
) -> None:
    """Serve a team over OpenAI's APIs and A2A, and keep its conversations."""
    import asyncio
    import logging
    import os
    import sys

    from scrimmage.core.limits import Limits
    from scrimmage.core.tools.tool import legal_name
    from scrimmage.report.formatting import printable
    from scrimmage.serve.cors import checked_origin
    from scrimmage.serve.server import Settings, allow_many_connections, serve_until_stopped, why_no_a2a
    from scrimmage.serve.setup import Setup

    keys = [key.strip() for key in api_key or os.environ.get("SCRIMMAGE_API_KEY", "").split(",") if key.strip()]
    setup = Setup.load(team, model, options.parse_model_settings(model_setting), context)
    settings = Settings(
        out=out or Path("runs", f"served-{legal_name(setup.team.name)}"),
        host=host,
        port=port,
        keys=keys,
        origins=[checked_origin(origin) for origin in allow_origin or ()],
        concurrency=concurrency,
        max_request_mb=max_request_mb,
        drain_seconds=drain,
        limits=Limits(model_calls=max_calls),
    )

    def announce(url: str) -> None:
        lines = [
            f"Serving {setup.team.name} on {setup.model_names} at {url}" + ("" if keys else ", with no key"),
            f"  OpenAI base URL: {url}/v1",
            f"  A2A: {why_no_a2a() or f'{url}/.well-known/agent-card.json'}",
            f"  Conversations: scrimmage view {settings.out}",
        ]
        print(printable("\n".join(lines)), file=sys.stderr, flush=True)

    logging.basicConfig(format="%(asctime)s %(message)s")
    allow_many_connections()
    asyncio.run(serve_until_stopped(setup, settings, announce))
