"""The cap on what a sweep spends. Money is set aside before an episode starts, and again before each model call.

The first keeps episodes from starting that could not finish. The second holds the cap when one costs more than any did.
"""

import asyncio
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from contextvars import ContextVar

from scrimmage.core.errors import ProviderError
from scrimmage.core.usage import Usage

CAPPED = "max_cost"
"""The reason of an episode that the cap cut short."""
LONG_REPLY = 4096
"""The tokens of output that are set aside for a call."""
CHARACTERS_A_TOKEN = 3
UNTRIED_AT_ONCE = 8
"""Episodes of teams whose cost is not known yet. Only one, where their calls are made in other processes."""


class CostCap:
    def __init__(self, dollars: float, spent: float | None) -> None:
        self.dollars = dollars
        self.spent = spent or 0.0
        """The calls of episodes under way included."""
        self._is_known = spent is not None
        self._dearest: dict[Hashable, float] = {}
        self._accounts: set[Account] = set()
        self._calling: dict[Account, list[float]] = {}
        """What is set aside for each call under way."""
        self._rates: dict[str, float] = {}
        """By model, the most that a token has cost."""
        self._dearest_call = 0.0
        self._last_admitted: Account | None = None
        self._waiting: list[Future[None]] = []

    def refusal(self) -> str:
        """Why no more episodes may start, if that is so."""
        if not self._is_known:
            return "The cost of an episode is unknown, as a server reported no usage, so --max-cost cannot be kept."
        if self.spent >= self.dollars:
            return f"${self.spent:,.4f} is spent, which reaches --max-cost {self.dollars:g}. Raise it to go on."
        return ""

    def covers(self, cell: Hashable) -> bool:
        """Whether an episode of this cell can start beside those under way. One that is alone always can."""
        if not self._accounts:
            return True
        cells = [cell, *(account.cell for account in self._accounts)]
        untried = sum(each not in self._dearest for each in cells)
        if not self._dearest or untried > (UNTRIED_AT_ONCE if self._rates else 1):
            return False
        dearest = max(self._dearest.values())
        to_come = sum(max(0, self._dearest.get(each.cell, dearest) - each.paid) for each in self._accounts)
        return self.spent + to_come + self._dearest.get(cell, dearest) <= self.dollars

    def open(self, cell: Hashable) -> "Account":
        self._accounts.add(account := Account(self, cell))
        return account

    def close(self, account: "Account", spent: float | None, *, is_whole: bool) -> None:
        """`spent` is the episode's own total, which has the calls that never passed through its account."""
        self._accounts.remove(account)
        self._is_known &= spent is not None
        self.spent += (spent or account.paid) - account.paid
        if is_whole or account.cell in self._dearest:
            self._dearest[account.cell] = max(self._dearest.get(account.cell, 0), spent or 0)
        self._wake()

    def _admits(self, account: "Account") -> bool:
        """Once the cap is reached only the episode that reached it goes on, so it is passed by at most that one."""
        others = sum(sum(calls) for each, calls in self._calling.items() if each is not account)
        if self.spent < self.dollars:
            return self.spent + others < self.dollars
        if account is not self._last_admitted:
            raise ProviderError(CAPPED, f"--max-cost {self.dollars:g} was reached before it ended.", retry=False)
        return True

    def _wake(self) -> None:
        waiting, self._waiting = self._waiting, []
        for each in waiting:
            if each.set_running_or_notify_cancel():
                each.set_result(None)


class Account:
    """One episode's dealings with the cap."""

    def __init__(self, cap: CostCap, cell: Hashable) -> None:
        self._cap, self.cell = cap, cell
        self.paid = self._woken = 0.0
        self.waited = 0.0
        """Seconds for which the cap alone held it up."""

    async def reserve(
        self,
        model: str,
        characters: int,
        price: tuple[float, float] | None,
        waiting: Callable[[], AbstractContextManager[None]],
    ) -> float:
        """Wait until a call can be afforded, and return what is set aside. `price` is for a token in, and one out."""
        cap = self._cap
        while not cap._admits(self):
            # Not an asyncio event, since a foreign agent calls from another loop.
            cap._waiting.append(woken := Future[None]())
            started, is_idle = time.monotonic(), self not in cap._calling
            with waiting():
                await asyncio.wrap_future(woken)
            self.waited += time.monotonic() - max(started, self._woken) if is_idle else 0
            self._woken = time.monotonic()
        seen = cap._rates.get(model)
        dollars = cap.dollars  # Nothing says what it may cost, so it goes alone.
        if price or seen is not None:
            into, out = price or (seen or 0, 0)
            dollars = max(cap._dearest_call, characters / CHARACTERS_A_TOKEN * into + LONG_REPLY * max(into, out))
        cap._calling.setdefault(self, []).append(dollars)
        cap._last_admitted = self
        return dollars

    def pay(self, model: str, usage: Usage) -> None:
        cap, cost = self._cap, usage.cost or 0
        self.paid += cost
        cap.spent += cost
        cap._dearest_call = max(cap._dearest_call, cost)
        cap._rates[model] = max(cap._rates.get(model, 0), cost / (usage.tokens or LONG_REPLY))

    def release(self, reserved: float) -> None:
        calls = self._cap._calling[self]
        calls.remove(reserved)
        if not calls:
            del self._cap._calling[self]
        self._cap._wake()


ACCOUNT: ContextVar[Account | None] = ContextVar("account", default=None)
"""Of the episode that is being played, if its sweep has a cap."""
