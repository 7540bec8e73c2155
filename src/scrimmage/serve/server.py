"""The HTTP server: who may call it, and how it starts and stops."""

import asyncio
import ipaddress
import os
import signal
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from scrimmage.core.limits import Limits
from scrimmage.serve.conversation_store import ConversationStore
from scrimmage.serve.cors import allow_origins
from scrimmage.serve.history import Refusal
from scrimmage.serve.http_io import as_json, caller_of, hashed
from scrimmage.serve.openai_api import OpenAIApi
from scrimmage.serve.openai_common import refused
from scrimmage.serve.responses_api import ResponsesApi
from scrimmage.serve.service import LOGGER, Service
from scrimmage.serve.setup import Setup
from scrimmage.util.errors import InputError
from scrimmage.util.extras import require

HEALTH, CARD = "/health", "/.well-known/agent-card.json"
UNWIND_SECONDS = 5


@dataclass(frozen=True, kw_only=True)
class Settings:
    out: Path
    host: str = "127.0.0.1"
    port: int = 0
    keys: Sequence[str] = field(default=(), repr=False)
    origins: Sequence[str] = ()
    """Those whose web pages may call it."""
    concurrency: int = 1000
    max_request_mb: float = 8
    drain_seconds: float = 30
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        if not self.keys and not _is_loopback(self.host):
            raise InputError(
                f"Others could reach {self.host or 'every address'}, so it needs a key. Set SCRIMMAGE_API_KEY."
            )


@asynccontextmanager
async def serving(setup: Setup, settings: Settings) -> AsyncIterator[str]:
    """Gives the server's address. On the way out it lets the requests under way finish."""
    await setup.check()
    async with ConversationStore(settings.out, setup) as conversations:
        service = Service(setup, conversations, settings.limits, settings.concurrency)
        app = web.Application(
            middlewares=[_gate(settings.keys)], client_max_size=max(1, int(settings.max_request_mb * (1 << 20)))
        )
        app.add_routes([*OpenAIApi(service).routes(), *ResponsesApi(service).routes()])
        app.add_routes([*_a2a_routes(service, settings), web.get(HEALTH, _health(service))])
        allow_origins(app, settings.origins)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=UNWIND_SECONDS)
        await runner.setup()
        try:
            site = web.TCPSite(runner, settings.host, settings.port, backlog=2048)
            try:
                await site.start()
            except OSError as error:
                why = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
                raise InputError(
                    f"Cannot listen on {settings.host}:{settings.port}: {why}. Give another --port or --host."
                ) from None
            host = f"[{settings.host}]" if ":" in settings.host else settings.host
            yield f"http://{host}:{runner.addresses[0][1]}"
            await site.stop()
            await service.drain(settings.drain_seconds)
        finally:
            await service.drain(0)
            await runner.cleanup()
            await service.close()


async def serve_until_stopped(setup: Setup, settings: Settings, announce: Callable[[str], None]) -> None:
    """The first SIGTERM or Ctrl-C drains. A second cancels what is left."""
    stop, loop, main = asyncio.Event(), asyncio.get_running_loop(), asyncio.current_task()
    with suppress(asyncio.CancelledError):
        async with serving(setup, settings) as url:
            for number in (signal.SIGTERM, signal.SIGINT):
                with suppress(NotImplementedError):  # Windows, where Ctrl-C cancels.
                    loop.add_signal_handler(number, lambda: main.cancel() if main and stop.is_set() else stop.set())
            announce(url)
            await stop.wait()


def _gate(keys: Sequence[str]) -> Middleware:
    known = {hashed(key) for key in keys}  # Comparing hashes tells a stopwatch nothing about a key.

    @web.middleware
    async def gate(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if known and caller_of(request) not in known and request.path not in (HEALTH, CARD):
                raise Refusal(401, "invalid_api_key", "Send a valid key, as Authorization: Bearer KEY.")
            if not known and not _is_loopback(request.host):  # A web page can point its own name at this machine.
                raise Refusal(403, "forbidden_host", "Without a key, this server answers only as localhost.")
            return await handler(request)
        except Refusal as refusal:
            return refused(refusal)
        except web.HTTPException as error:
            return refused(Refusal(error.status, "unknown_url", f"{error.reason}. Try POST /v1/chat/completions."))
        except ConnectionError:
            return web.Response(status=499)  # The client has left.
        except Exception:
            LOGGER.exception("A request failed.")
            return refused(Refusal(500, "server_error", "The server failed. Its log says why."))

    return gate


def _health(service: Service) -> Handler:
    async def health(request: web.Request) -> web.Response:
        status = "draining" if service.is_draining else "ok"
        if status == "ok" and not await service.conversations.is_writable():
            status = "store_unwritable"
        return as_json({"status": status, "requests": len(service.busy)}, 200 if status == "ok" else 503)

    return health


def _a2a_routes(service: Service, settings: Settings) -> list[web.RouteDef]:
    if advice := why_no_a2a():

        async def missing(request: web.Request) -> web.Response:
            raise Refusal(404, "unknown_url", advice)

        return [web.get(CARD, missing), web.post("/a2a", missing)]
    from scrimmage.serve.a2a_api import A2AApi

    api = A2AApi(service, needs_key=bool(settings.keys))
    return [web.get(CARD, api.card), web.post("/a2a", api.call)]


def why_no_a2a() -> str:
    try:
        require("A2A", "a2a", "a2a")
    except InputError as error:
        return str(error)
    return ""


def _is_loopback(host: str) -> bool:
    """With or without a port."""
    name = (
        host[1:].partition("]")[0] if host.startswith("[") else host if host.count(":") > 1 else host.partition(":")[0]
    )
    try:
        return name.lower() == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def allow_many_connections() -> None:
    """Each request holds two sockets, and many systems start a process with room for 256 or 1024."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
