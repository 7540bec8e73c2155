"""The events of a run, yielded as they are logged."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any

from scrimmage.core.events import Event

Listener = Callable[[Event], None] | None


async def streamed(exchange: Callable[[Listener], Coroutine[Any, Any, object]]) -> AsyncGenerator[Event]:
    queue: asyncio.Queue[Event | None] = asyncio.Queue()
    task = asyncio.create_task(exchange(queue.put_nowait))
    task.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        while (event := await queue.get()) is not None:
            yield event
        await task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
