"""Which event loop a foreign agent runs on."""

import asyncio
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar

from scrimmage.util.event_loop import SHORT_LIVED

Value = TypeVar("Value")

_STARTING = threading.Lock()


async def on_a_lasting_loop(work: Coroutine[Any, Any, Value]) -> Value:
    """Other libraries' clients keep connections for the next call, and fail it if their loop has closed meanwhile.

    `run_sync` and `compare` close theirs, so under them the work goes to a loop that stays. A caller's own loop is
    used as it is, since the same clients may be at work there.
    """
    if asyncio.get_running_loop() not in SHORT_LIVED:
        return await work
    with _STARTING:
        loop = _lasting_loop()
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_contained(work), loop))


async def _contained(work: Coroutine[Any, Any, Value]) -> Value:
    try:
        return await work
    except SystemExit as error:  # It would stop the loop for everyone.
        raise RuntimeError(f"it called sys.exit({error.code!r})") from None


@cache
def _lasting_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="scrimmage-foreign", daemon=True).start()
    return loop
