"""Running async work from sync code, and in the background."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar
from weakref import WeakSet

Value = TypeVar("Value")

SHORT_LIVED: WeakSet[asyncio.AbstractEventLoop] = WeakSet()
"""The loops of `run_to_end`, which close when their work is done."""

_STARTING = threading.Lock()


def run_to_end(work: Coroutine[Any, Any, Value]) -> Value:
    """`asyncio.run`, also where a loop is running already, as in a notebook."""

    async def marked() -> Value:
        SHORT_LIVED.add(asyncio.get_running_loop())
        return await work

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, marked()).result()
    return asyncio.run(marked())


def in_background(work: Coroutine[Any, Any, Value], *, reserved: bool = False) -> Future[Value]:
    """Start work on a loop that has a thread of its own and lasts as long as the process.

    Users' code can block that loop while it waits for one of our connections, so those are `reserved` a second one.
    """
    with _STARTING:
        loop = _background_loop(reserved, os.getpid())  # A forked process has no copy of the thread.
    return asyncio.run_coroutine_threadsafe(work, loop)


async def on_a_lasting_loop(work: Coroutine[Any, Any, Value]) -> Value:
    """Other libraries' clients keep connections for the next call, and fail it if their loop has closed meanwhile.

    `run_to_end` closes its loop, so under it the work goes to the background. A caller's own loop is used as it is,
    since the same clients may be at work there.
    """
    if asyncio.get_running_loop() not in SHORT_LIVED:
        return await work
    return await asyncio.wrap_future(in_background(_without_exit(work)))


async def _without_exit(work: Coroutine[Any, Any, Value]) -> Value:
    try:
        return await work
    except SystemExit as error:
        raise RuntimeError(f"it called sys.exit({error.code!r})") from None


@cache
def _background_loop(reserved: bool, process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()

    def run() -> None:
        while True:
            with suppress(SystemExit, KeyboardInterrupt):  # One task's exit must not stop the loop for everyone.
                loop.run_forever()

    threading.Thread(target=run, name="scrimmage-background", daemon=True).start()
    return loop
