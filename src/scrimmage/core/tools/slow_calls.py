"""Saying which tool a sweep is waiting for."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache

from scrimmage.util.text import printable

LONG_SECONDS = 10.0
SECONDS_BETWEEN_NOTICES = 60.0
CHECK_SECONDS = 1.0

_EPISODE: ContextVar[str] = ContextVar("episode", default="")


class _Watcher:
    """It has a thread of its own, since the tool may be blocking the event loop."""

    def __init__(self) -> None:
        self._calls: dict[object, tuple[str, str, float]] = {}
        self._quiet_until: dict[str, float] = {}
        threading.Thread(target=self._watch, name="scrimmage-slow-calls", daemon=True).start()

    @contextmanager
    def call(self, tool: str, episode: str) -> Iterator[None]:
        key = object()
        self._calls[key] = tool, episode, time.monotonic()
        try:
            yield
        finally:
            del self._calls[key]

    def _watch(self) -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            now = time.monotonic()
            for tool, episode, started in self._calls.copy().values():
                if now - started >= LONG_SECONDS and now >= self._quiet_until.get(tool, 0):
                    self._quiet_until[tool] = now + SECONDS_BETWEEN_NOTICES
                    logging.getLogger(__name__).warning(
                        "Still waiting for the tool %s after %.0f seconds (%s). --max-episode-seconds sets a limit.",
                        *(tool, now - started, printable(episode)),
                    )


@contextmanager
def watching(episode: str) -> Iterator[None]:
    """For the length of one episode, as a notice is to name it. Calls outside one are not watched."""
    token = _EPISODE.set(episode)
    try:
        yield
    finally:
        _EPISODE.reset(token)


def watched(tool: str) -> AbstractContextManager[None]:
    """For the length of one call."""
    episode = _EPISODE.get()
    return _watcher(os.getpid()).call(tool, episode) if episode else nullcontext()


@cache
def _watcher(process: int) -> _Watcher:
    return _Watcher()
