"""What a hub shares with the hubs inside it: one conversation, in which one thing happens at a time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from scrimmage.agents.approvals.journal import JOURNAL
from scrimmage.agents.chat.chat import Result, RunError
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import RunStopped
from scrimmage.core.events import RunEnded
from scrimmage.core.limits import Budget
from scrimmage.core.observers import observed


@dataclass
class HubState:
    turn: TurnContext
    is_in_a_run: bool
    """It belongs to a team's turn, so the run that is under way holds the limits and records the ending."""
    rounds: int = 0
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @asynccontextmanager
    async def speaking(self, budgets: list[Budget]) -> AsyncIterator[int]:
        """Gives the length of the log. A limit or a failure comes out as a `RunError`, as it does from a chat."""
        log, address = self.turn.log, self.turn.address
        async with self._lock:
            start = len(log.events)
            if self.is_in_a_run:
                yield start
                return
            token = JOURNAL.set(None)  # The caller's own code runs a hub, so there is no run to pause.
            with observed(self.turn.conversation, address):
                try:
                    async with self.turn.conversation.meter.running(budgets):
                        yield start
                except RunStopped as stop:
                    log.append(RunEnded(sender=address, status=stop.status, reason=stop.reason, detail=str(stop)))
                    raise RunError(
                        str(stop), Result(None, stop.status, log.events[start:], stop.reason)
                    ) from stop.__cause__
                except asyncio.CancelledError:
                    log.append(RunEnded(sender=address, status="cancelled"))
                    raise
                finally:
                    JOURNAL.reset(token)
