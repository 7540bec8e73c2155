"""How many requests an endpoint gets at once: halved when it answers 429, and raised slowly while it does not."""

import asyncio
import math
import time
from collections import deque

from scrimmage.core.model import Watcher
from scrimmage.util.event_loop import after_this_run

_THROTTLES: dict[tuple[asyncio.AbstractEventLoop, str], "Throttle"] = {}


class Throttle:
    def __init__(self, ceiling: float) -> None:
        self._ceiling = self.limit = ceiling
        self._active = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._closed_until = 0.0
        self._halved_at = 0.0

    async def enter(self, watcher: Watcher) -> float:
        """Wait for a place, and return the time at which it was got."""
        if self._queue or self._active + 1 > self.limit or self._closed_until > time.monotonic():
            with watcher.waiting():
                await self._wait()
        else:
            self._active += 1
        return time.monotonic()

    def leave(self) -> None:
        self._active -= 1
        self._admit()

    def succeeded(self) -> None:
        if self._active + 1 > self.limit:  # Only a limit that is being reached has been shown to be safe.
            self.limit = min(self._ceiling, self.limit + 0.5 / self.limit)

    def rate_limited(self, entered: float, pause: float) -> None:
        now = time.monotonic()
        self._closed_until = max(self._closed_until, now + pause)
        if entered > self._halved_at:  # Requests already under way at the last cut say nothing new.
            self._halved_at = now
            self.limit = max(1, min(self.limit, self._active) / 2)

    async def _wait(self) -> None:
        place: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._queue.append(place)
        self._admit()
        try:
            await place
            while (pause := self._closed_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
        except asyncio.CancelledError:
            if not place.cancelled():
                self.leave()
            raise

    def _admit(self) -> None:
        while self._queue and self._active + 1 <= self.limit:
            place = self._queue.popleft()
            if not place.done():
                self._active += 1
                place.set_result(None)


def throttle_for(endpoint: str, ceiling: int | None) -> Throttle:
    key = (asyncio.get_running_loop(), endpoint)
    if key not in _THROTTLES:
        for stale in [other for other in list(_THROTTLES) if other[0].is_closed()]:
            _THROTTLES.pop(stale, None)
        _THROTTLES[key] = Throttle(ceiling or math.inf)
        after_this_run(lambda: _THROTTLES.pop(key, None))
    return _THROTTLES[key]
