"""Limits, and the meter that holds a conversation to them."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass

from scrimmage.core.cost_cap import Account
from scrimmage.core.errors import LimitReached, ProviderError
from scrimmage.core.usage import Usage
from scrimmage.util.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What all the agents of a run may use together. None lifts a limit.

    Calls, tokens and cost are checked before each model call, so the last call may pass the token or cost limit.
    """

    model_calls: int | None = 100
    """The most calls to models."""
    tokens: int | None = None
    """The most input and output tokens together."""
    cost: float | None = None
    """US dollars. Every model in use must have a known price."""
    seconds: float | None = None
    """Time spent waiting on retries and rate limits, and in attempts that failed, is left out."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not (isinstance(value, int | float) and value >= 0):
                raise InputError(f"Limits({name}={value!r}) is not a limit. Give a number of 0 or more, or None.")


DEFAULT_LIMITS = Limits()


@dataclass
class Budget:
    """One set of limits, and how much of each has gone."""

    limits: Limits
    model_calls: int = 0
    tokens: int = 0
    cost: float = 0
    seconds: float = 0

    def __post_init__(self) -> None:
        if not isinstance(self.limits, Limits):
            raise InputError(f"limits= takes a Limits, such as Limits(model_calls=50), not {self.limits!r}.")


class Meter:
    """Counts what a conversation uses, and stops it at a limit.

    With `awaits_calls`, a model call that is under way at the time limit gets as long again to show whose fault the
    delay is: an answer makes it the team's, and a failure or silence the provider's.
    """

    def __init__(self, *, awaits_calls: bool = False, account: Account | None = None) -> None:
        self.account = account
        """With the sweep's cap on cost, for an episode under one."""
        self._awaits_calls = awaits_calls
        self._is_awaiting_call = False
        self._elapsed = self._refunded_until = 0.0
        self.budgets: list[Budget] = []
        self.limits_cost = False
        self._timeout: asyncio.Timeout | None = None
        """Only while a run has a limit on time."""
        self._running_since = 0.0
        self._waiters = self._calls = 0
        self._is_in_a_run = self._is_stopped = False

    def admit_call(self) -> None:
        """Count a call before it is made, so that concurrent agents cannot slip past the limit together."""
        for budget in self.budgets:
            limits = budget.limits
            if limits.model_calls is not None and budget.model_calls >= limits.model_calls:
                raise LimitReached("model_calls", f"The limit of {limits.model_calls} model calls was reached.")
            if limits.tokens is not None and budget.tokens >= limits.tokens:
                raise LimitReached("tokens", f"The limit of {limits.tokens} tokens was reached.")
            if limits.cost is not None and budget.cost >= limits.cost:
                raise LimitReached("cost", f"The cost limit of ${limits.cost:g} was reached.")
        self.check_time()
        for budget in self.budgets:
            budget.model_calls += 1

    def charge(self, usage: Usage, characters: int) -> None:
        # A server that reports no usage must not lift the limit, so its tokens are estimated, for this purpose only.
        tokens = characters // 4 if usage.tokens is None else usage.tokens
        for budget in self.budgets:
            budget.tokens += tokens
            budget.cost += usage.cost or 0

    @asynccontextmanager
    async def running(self, budgets: list[Budget]) -> AsyncIterator[None]:
        self.budgets, self.limits_cost = budgets, any(budget.limits.cost is not None for budget in budgets)
        is_timed = any(budget.limits.seconds is not None for budget in budgets)
        try:
            async with asyncio.timeout(None) if is_timed else nullcontext() as timeout:
                self._timeout, self._running_since, self._is_in_a_run = timeout, time.monotonic(), True
                self._set_deadline()
                yield
                self.check_time()
        except TimeoutError:
            if not (timeout and timeout.expired()):
                raise
            if self._is_awaiting_call:
                raise ProviderError("stalled", "A model sent no reply for longer than the whole time limit.") from None
            raise LimitReached("seconds", "The time limit was reached.") from None
        finally:
            self._book_time()
            self._timeout, self.budgets = None, []
            self._is_in_a_run = self.limits_cost = False

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Stop the clock while we are kept waiting, unless some other model call is getting on."""
        self._waiters += 1
        self._set_clock()
        try:
            yield
        finally:
            self._waiters -= 1
            self._set_clock()

    def count_calls(self, change: int) -> None:
        """Of the model calls under way."""
        self._calls += change
        if self._waiters or (self._awaits_calls and self._timeout):
            self._set_clock()

    def clock(self) -> float:
        """The seconds for which the clock has run."""
        is_running = self._is_in_a_run and not self._is_stopped
        return self._elapsed + (time.monotonic() - self._running_since if is_running else 0)

    def refund_time(self, since: float) -> None:
        """Give back the time from a reading of the `clock` until now, which went on an attempt that failed."""
        now = self.clock()
        for budget in self.budgets:
            budget.seconds -= now - max(since, self._refunded_until)
        self._refunded_until = now
        self._set_deadline()

    def _seconds_left(self) -> list[tuple[float, float]]:
        """Of each time limit, with the limit itself."""
        unbooked = self.clock() - self._elapsed
        return [
            (b.limits.seconds - b.seconds - unbooked, b.limits.seconds)
            for b in self.budgets
            if b.limits.seconds is not None
        ]

    def check_time(self) -> None:
        """An awaited call can take a conversation past its limit without the deadline striking."""
        if self._awaits_calls and self._timeout and any(left <= 0 for left, _ in self._seconds_left()):
            raise LimitReached("seconds", "The time limit was reached.")

    def _set_clock(self) -> None:
        all_wait = self._waiters >= max(self._calls, 1)
        self._book_time()
        self._is_stopped = all_wait
        self._set_deadline()

    def _book_time(self) -> None:
        passed, self._running_since = self.clock() - self._elapsed, time.monotonic()
        self._elapsed += passed
        for budget in self.budgets:
            budget.seconds += passed

    def _set_deadline(self) -> None:
        if self._timeout and not self._timeout.expired() and (limits := self._seconds_left()):
            left, limit = min(limits)
            self._is_awaiting_call = self._awaits_calls and self._calls > self._waiters
            deadline = asyncio.get_running_loop().time() + left + (limit if self._is_awaiting_call else 0)
            self._timeout.reschedule(None if self._is_stopped else deadline)
