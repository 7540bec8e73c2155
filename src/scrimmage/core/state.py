"""Opening and releasing the state that a user's function makes for tools."""

import inspect
from collections.abc import Callable
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
)
from typing import Any

from scrimmage.core.tools.tool import call_function


async def open_state(make: Callable[[Any], Any], argument: object, stack: AsyncExitStack) -> Any:
    """`make` may be async, and may return a context manager or yield once. The stack then releases the state."""
    if inspect.isasyncgenfunction(make):
        make = asynccontextmanager(make)
    elif inspect.isgeneratorfunction(make):
        make = contextmanager(make)
    state = await call_function(make, argument)
    if isinstance(state, AbstractAsyncContextManager):
        return await stack.enter_async_context(state)
    return stack.enter_context(state) if isinstance(state, AbstractContextManager) else state
