"""Putting many questions to a judge, outside any sweep."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from scrimmage.core.conversation import Conversation
from scrimmage.core.errors import AccessRefused, ProviderError
from scrimmage.core.events import ModelCall
from scrimmage.core.model import Model
from scrimmage.core.usage import Usage, total
from scrimmage.harness.scoring.judge import Judge

AT_ONCE = 8
MAX_FAILURES_IN_A_ROW = 5

Item = TypeVar("Item")


@dataclass(frozen=True)
class Judging:
    model: str
    asked: int
    unanswered: int
    usage: Usage
    problem: str
    """The last error of its provider's."""


class Sitting:
    """What a judge used, and why it stopped short if it did. A question that fails is left unanswered."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.usage = Usage()
        self.problem = ""
        self._failures = 0

    async def ask_each(self, items: Iterable[Item], ask: Callable[[Judge, Item], Awaitable[None]]) -> None:
        await self.model.check()
        waiting = iter(items)
        await asyncio.gather(*(self._work(waiting, ask) for _ in range(self.model.concurrency or AT_ONCE)))

    async def _work(self, waiting: Iterable[Item], ask: Callable[[Judge, Item], Awaitable[None]]) -> None:
        for item in waiting:
            if self._failures >= MAX_FAILURES_IN_A_ROW:
                return
            conversation = Conversation()
            try:
                await ask(Judge(self.model, conversation), item)
                self._failures = 0
            except ProviderError as error:
                self._failures += MAX_FAILURES_IN_A_ROW if isinstance(error, AccessRefused) else 1
                self.problem = str(error)
            finally:
                self.usage += total(e.usage for e in conversation.log.events if isinstance(e, ModelCall))
