"""One connection to an MCP server. It lives in the background, since tools outlive the loops that call them."""

import asyncio
import atexit
import tempfile
import threading
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import Future
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import IO, Any, TypeVar

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from yarl import URL

from scrimmage.util.event_loop import in_background

Value = TypeVar("Value")

START_SECONDS = 120
"""The least time allowed for a start, since `npx` and `uvx` first download the server."""
STOP_SECONDS = 10


@dataclass(frozen=True)
class Address:
    """A command to start, or else a URL."""

    command: tuple[str, ...] = ()
    url: str = field(default="", repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        return self.command[0] if self.command else str(URL(self.url).origin())

    def without_secrets(self, text: str) -> str:
        url = URL(self.url)
        for secret in (*self.env.values(), *self.headers.values(), *url.query.values(), url.password or ""):
            text = text.replace(secret.removeprefix("Bearer "), "[hidden]") if len(secret) >= 8 else text
        return text


class McpConnection:
    def __init__(self, address: Address, timeout: float) -> None:
        self._address, self._timeout = address, timeout
        self._client: Future[Client] = Future()
        self._client.set_running_or_notify_cancel()  # So that one caller who gives up cannot cancel it for all.
        self._calls: set[asyncio.Task[Any]] = set()
        self._ended = threading.Event()
        self.is_open = True
        atexit.register(self.close)
        self._task = in_background(self._run(), reserved=True)

    async def use(self, work: Callable[[Client], Coroutine[Any, Any, Value]]) -> Value:
        """From any loop. Raises `ConnectionError` or `TimeoutError`, or what `work` raises."""
        client = await asyncio.wrap_future(self._client)
        if not self.is_open:
            raise ConnectionError("the connection is closed")
        async with asyncio.timeout(self._timeout):
            outcome = asyncio.wrap_future(in_background(self._tracked(work, client), reserved=True))
            try:
                await asyncio.wait([outcome])
            finally:
                outcome.cancel()
        if outcome.cancelled():
            raise ConnectionError("the connection was lost")
        return outcome.result()

    def hang_up(self) -> None:
        if self.is_open:
            self.is_open = False
            self._task.cancel()

    def close(self) -> None:
        self.hang_up()
        self._ended.wait(STOP_SECONDS)

    async def _tracked(self, work: Callable[[Client], Coroutine[Any, Any, Value]], client: Client) -> Value:
        if self._ended.is_set():
            raise ConnectionError("the connection is closed")
        call = asyncio.create_task(work(client))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)
        return await call

    async def _run(self) -> None:
        try:
            await self._hold()
        finally:
            for call in self._calls:
                call.cancel()
            if not self._client.done():
                self._client.set_exception(ConnectionError("the connection is closed"))
            atexit.unregister(self.close)
            self._ended.set()

    async def _hold(self) -> None:
        # A server's chatter would garble the progress display, but its last words explain a failed start.
        with tempfile.TemporaryFile("w+", errors="replace") as stderr:
            try:
                async with asyncio.timeout(max(START_SECONDS, self._timeout)) as start, AsyncExitStack() as stack:
                    client = await stack.enter_async_context(Client(await self._transport(stack, stderr)))
                    start.reschedule(None)
                    self._client.set_result(client)
                    await asyncio.Event().wait()
            except Exception as error:
                self.is_open = False
                if not self._client.done():
                    stderr.seek(0)
                    last_words = stderr.read().strip().rpartition("\n")[2]
                    self._client.set_exception(ConnectionError(last_words or _innermost(error)))

    async def _transport(self, stack: AsyncExitStack, stderr: IO[str]) -> Any:
        address = self._address
        if address.command:
            program, *arguments = address.command
            server = StdioServerParameters(command=program, args=arguments, env=dict(address.env), cwd=address.cwd)
            return stdio_client(server, stderr)  # type: ignore[arg-type]
        if URL(address.url).path.rstrip("/").endswith("/sse"):
            return sse_client(address.url, headers=dict(address.headers))
        http = httpx2.AsyncClient(headers=dict(address.headers), timeout=httpx2.Timeout(30, read=None))
        await stack.enter_async_context(http)
        return streamable_http_client(address.url, http_client=http, max_sse_event_size=64 << 20)


def _innermost(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
