"""Observers of every run in the process, such as a tracer. They do not turn on streaming."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from scrimmage.core.conversation import Conversation
from scrimmage.core.events import Event, RunEnded

OBSERVERS: list[Callable[[Conversation], Callable[[Event], None]]] = []
"""Each is called as a run starts, and returns what to call with the run's events. The last is always a `RunEnded`."""


@contextmanager
def observed(
    conversation: Conversation, address: str, listener: Callable[[Event], None] | None = None
) -> Iterator[None]:
    """For the length of one run. A listener also gets text as it is written."""
    log, start, crashed = conversation.log, len(conversation.log.events), True
    log.observers = [observer(conversation) for observer in OBSERVERS]
    log.listener = listener
    try:
        yield
        crashed = False
    finally:
        observers, log.observers, log.listener = log.observers, [], None
        # A hub's speech and a crash log no ending.
        if observers and not (len(log.events) > start and isinstance(log.events[-1], RunEnded)):
            ending = RunEnded(sender=address, status="agent_error" if crashed else "ok", reason="crash" * crashed)
            for observer in observers:
                observer(ending)
