"""Running async work from sync code, and in the background."""

import asyncio
import atexit
import inspect
import os
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from traceback import walk_tb
from typing import Any, TypeVar

Value = TypeVar("Value")

_CLEANUPS: dict[asyncio.AbstractEventLoop, list[Callable[[], object]]] = {}
"""For each loop that `run_to_end` is running, what to do when that call ends."""

_STARTING = threading.Lock()


def run_to_end(work: Coroutine[Any, Any, Value]) -> Value:
    """`asyncio.run`, also where a loop is running already, as in a notebook.

    The loop is kept for the next call, since users' connections and locks work only on the loop that first used them.
    """
    started: Future[asyncio.Task[Any]] = Future()
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(_run_on_a_kept_loop, work, started)
            try:
                return outcome.result()
            finally:
                if not outcome.done():  # A notebook's stop button interrupts this thread, not the one at work.
                    _cancel(started.result())
    return _run_on_a_kept_loop(work, started)


def after_this_run(cleanup: Callable[[], object]) -> None:
    """Under `run_to_end`, call this when the work ends, and await its result if need be. Elsewhere, never."""
    _CLEANUPS.get(asyncio.get_running_loop(), []).append(cleanup)


def _run_on_a_kept_loop(work: Coroutine[Any, Any, Value], started: Future[asyncio.Task[Any]]) -> Value:
    idle = _idle_runners(os.getpid())  # A forked process must leave its parent's loops alone.
    try:
        runner = idle.pop()
    except IndexError:
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()
    _CLEANUPS[loop] = []
    task = loop.create_task(work)
    started.set_result(task)
    try:
        return _run_past_exits(runner, task)
    finally:
        try:
            loop.run_until_complete(_clean_up(task))
        except BaseException:  # Interrupted again. What is left must not wake in a later call.
            _CLEANUPS.pop(loop, None)
            runner.close()
            raise
        idle.append(runner)


def _run_past_exits(runner: asyncio.Runner, task: asyncio.Task[Value]) -> Value:
    """asyncio stops the loop when any task calls `sys.exit`. Here only whoever awaits that task gets the exception."""

    async def wait() -> None:
        with suppress(Exception, SystemExit, KeyboardInterrupt):
            await task

    while not task.done():
        try:
            runner.run(wait())
        except SystemExit as error:
            if not any(frame.f_code.co_flags & inspect.CO_COROUTINE for frame, _ in walk_tb(error.__traceback__)):
                raise  # From a program's signal handler.
    return task.result()


async def _clean_up(main: asyncio.Task[Any]) -> None:
    """Our own tasks end with the call. Others, such as the reader of a user's connection, go on in the next."""
    left = {task for task in asyncio.all_tasks() if task is main or _is_ours(task)} - {_current_task()}
    for task in left:
        task.cancel()
    await asyncio.gather(main, *left, return_exceptions=True)
    for cleanup in _CLEANUPS.pop(asyncio.get_running_loop()):
        if inspect.isawaitable(result := cleanup()):
            await result


def _is_ours(task: asyncio.Task[Any]) -> bool:
    frame = getattr(task.get_coro(), "cr_frame", None)
    return bool(frame and frame.f_globals.get("__name__", "").startswith("scrimmage."))


@cache
def _idle_runners(process: int) -> list[asyncio.Runner]:
    idle: list[asyncio.Runner] = []

    @atexit.register
    def close() -> None:
        for runner in idle if os.getpid() == process else ():
            with suppress(RuntimeError):  # Some versions of Python start no thread at exit. The loop is closed anyway.
                runner.close()

    return idle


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
    """Other libraries' clients keep connections for the next call, which work only on the loop that opened them.

    Threads that call `run_to_end` at once each have a loop, so under it the work goes to the background. A caller's
    own loop is used as it is, since the same clients may be at work there.
    """
    if asyncio.get_running_loop() not in _CLEANUPS:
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
