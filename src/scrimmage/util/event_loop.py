"""Running async work from sync code."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from weakref import WeakSet

Value = TypeVar("Value")

SHORT_LIVED: WeakSet[asyncio.AbstractEventLoop] = WeakSet()
"""The loops of `run_to_end`, which close when their work is done."""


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
