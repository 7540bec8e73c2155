"""Running async work from sync code, and in the background."""

import asyncio
import os
import signal
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar
from weakref import WeakSet

Value = TypeVar("Value")

SHORT_LIVED: WeakSet[asyncio.AbstractEventLoop] = WeakSet()
"""The loops of `run_to_end`, which close when their work is done."""

_STARTING = threading.Lock()


def run_to_end(work: Coroutine[Any, Any, Value]) -> Value:
    """`asyncio.run`, also where a loop is running already, as in a notebook."""

    started: Future[asyncio.Task[Any]] = Future()

    async def marked() -> Value:
        SHORT_LIVED.add(asyncio.get_running_loop())
        started.set_result(_current_task())
        return await work

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(asyncio.run, marked())
            try:
                return outcome.result()
            finally:
                if not outcome.done():  # A notebook's stop button interrupts this thread, not the one at work.
                    _cancel(started.result())
    return asyncio.run(marked())


@contextmanager
def interrupted_by_sigterm() -> Iterator[None]:
    """Within a task, SIGTERM does as Ctrl-C: cancels it, and raises `KeyboardInterrupt`. A program's handler wins."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    task, process, was_sent = _current_task(), os.getpid(), False

    def stop(*_: object) -> None:
        nonlocal was_sent
        if os.getpid() != process:  # A tool's forked process inherits the handler.
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTERM)
        if not was_sent:
            was_sent = True
            _cancel(task)

    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if was_sent:
            raise KeyboardInterrupt from None


def _current_task() -> asyncio.Task[Any]:
    task = asyncio.current_task()
    assert task
    return task


def _cancel(task: asyncio.Task[Any]) -> None:
    with suppress(RuntimeError):  # Its loop has closed.
        task.get_loop().call_soon_threadsafe(task.cancel)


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
