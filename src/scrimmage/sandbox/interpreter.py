"""A Python namespace that lasts from snippet to snippet, in a worker that is replaced when it is lost."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from scrimmage.core.errors import ToolError
from scrimmage.core.messages import encodable
from scrimmage.core.tools.results import unpacked
from scrimmage.sandbox.folder import Folder
from scrimmage.sandbox.guest import values
from scrimmage.sandbox.settings import Sandbox
from scrimmage.sandbox.worker import HostCall, SnippetDone, Worker, WorkerLost

MAX_CALLS = 1000
UNWIND_SECONDS = 2
EXPORT_SECONDS = 30

Function = Callable[[list[Any], dict[str, Any]], Awaitable[Any]]
"""Runs on the host, with the positional and the named arguments. A `ToolError` is raised again in the snippet."""


class StopSnippet(Exception):
    """Raised by a function to end the snippet that called it. No later call reaches the host."""


@dataclass(frozen=True)
class SnippetResult:
    output: str
    """What was printed, then the value of the last expression."""
    error: str = ""
    lost: str = ""
    """What went with a worker that had to be replaced."""


class Interpreter:
    def __init__(self, sandbox: Sandbox, folder: Folder) -> None:
        self._sandbox, self._folder = sandbox, folder
        self._worker: Worker | None = None
        self._names: list[str] = []
        self._given: dict[str, str] = {}
        self._unsent: dict[str, str] = {}
        self._lost = ""
        self._locks: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()

    def give(self, packed: Mapping[str, str]) -> None:
        """Set variables, from `pack`. A new worker gets them again."""
        self._given.update(packed)
        self._unsent.update(packed)

    async def run(
        self, code: str, timeout: float, functions: Mapping[str, Function] = {}, imports: Sequence[str] = ("*",)
    ) -> SnippetResult:
        async with self._lock():
            try:
                worker = self._worker or await self._start()
                request = {"code": code, "functions": [*functions], "imports": imports, "variables": self._unsent}
                self._unsent = {}
                try:
                    error = await self._converse(worker, request, functions, timeout)
                except WorkerLost as cause:
                    worker.process.kill()
                    output, error = worker.take_output(), f"The code was stopped because {cause}."
                    self._discard()
                else:
                    output = worker.take_output()
            except BaseException:
                self._discard()
                raise
            lost, self._lost = self._lost, ""
            return SnippetResult(output, encodable(error[:5000]), lost)

    async def variables(self) -> dict[str, Any]:
        """Those that can cross to the host."""
        variables = {}
        async with self._lock():
            try:
                reply = (
                    await self._worker.exchange({}, EXPORT_SECONDS) if self._worker and self._names else SnippetDone()
                )
            except BaseException as error:
                self._discard()
                if not isinstance(error, WorkerLost | TimeoutError):
                    raise
                return {}
        for name, text in reply.variables.items() if isinstance(reply, SnippetDone) else ():
            with suppress(Exception):
                variables[name] = values.loads(text)
        return variables

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.process.close()

    def _lock(self) -> asyncio.Lock:
        """A chat may move from one loop to another, and a lock serves only one."""
        return self._locks.setdefault(asyncio.get_running_loop(), asyncio.Lock())

    async def _start(self) -> Worker:
        self._worker = worker = Worker(self._sandbox, self._folder)
        self._unsent = dict(self._given)
        await worker.start()
        return worker

    async def _converse(
        self, worker: Worker, message: dict[str, Any], functions: Mapping[str, Function], timeout: float
    ) -> str:
        """Serve the snippet's calls until it ends, and return its error. Only the worker's own time is counted."""
        left = timeout
        for _ in range(MAX_CALLS + 1):
            started = time.monotonic()
            try:
                reply = await worker.exchange(message, left)
            except TimeoutError:
                late = "it went on after its end" if "stop" in message else f"it timed out after {timeout:g} seconds"
                raise WorkerLost(late) from None
            left -= time.monotonic() - started
            if isinstance(reply, SnippetDone):
                self._names = reply.names
                return reply.error
            if "stop" in message:
                raise WorkerLost("it went on after its end")
            try:
                message = {"value": await _serve(reply, functions)}
            except ToolError as error:
                message = {"error": str(error)}
            except StopSnippet:
                message, left = {"stop": True}, UNWIND_SECONDS
        raise WorkerLost(f"it made over {MAX_CALLS:,} calls to the host")

    def _discard(self) -> None:
        if self._worker:
            self.close()
            names = ", ".join(name[:80] for name in self._names if name not in self._given)[:1000]
            self._lost = encodable(
                f"The interpreter was restarted, so all variables, functions and imports of yours are lost"
                f"{f' ({names})' if names else ''}. Define again what you need."
            )
            self._names = []


def pack(value: object) -> str:
    """A host's value, ready to cross. Raises `ValueError` when it cannot."""
    return values.dumps(value, partial(unpacked, unknown=None), exact=True)


async def _serve(call: HostCall, functions: Mapping[str, Function]) -> str:
    if call.name not in functions:
        raise ToolError(f"{call.name} is not available now.")
    try:
        positional, named = values.loads(call.arguments)
        positional, named = list(positional), {str(name): value for name, value in named.items()}
    except Exception as error:
        raise ToolError(f"the host cannot read these arguments: {error}") from None
    value = await functions[call.name](positional, named)
    try:
        return values.dumps(value, unpacked, exact=True)
    except ValueError as error:
        raise ToolError(f"{call.name} ran, but its result cannot enter the sandbox: {error}.") from None
