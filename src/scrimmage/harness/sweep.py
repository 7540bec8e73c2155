"""The one way to play many episodes: concurrently, under one cap, each stored as it ends and never played twice."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Self

from scrimmage.core.cost_cap import ACCOUNT, CAPPED, Account, CostCap
from scrimmage.core.errors import ACCESS_REASONS
from scrimmage.core.usage import known_sum
from scrimmage.harness.record import Key, Record, Summary
from scrimmage.harness.store import Store
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import interrupted_by_sigterm

PlayEpisode = Callable[[Key], Awaitable[Record]]
OnResult = Callable[[Summary], None]

DEFAULT_CONCURRENCY = 8
MAX_ERRORS_IN_A_ROW = 25


class Sweep:
    """Plays the episodes that it is asked for. Any number of tasks may ask at once, and they share its limits.

    Leaving its `async with` block cancels the episodes that are under way. Inside it, SIGTERM acts as Ctrl-C.

    Args:
        player: Plays one episode.
        store: Takes each record, and answers for the episodes that it already holds.
        concurrency: Episodes at once.
        max_cost: Dollars that the store's episodes may cost in all, those of earlier runs included.
        spent_elsewhere: Dollars that count towards `max_cost` and are not in the store. None if that is unknown.
        on_played: Told of each episode that was really played.
        is_finished: Whether a stored episode needs no playing. By default the store decides.
    """

    def __init__(
        self,
        player: PlayEpisode,
        store: Store,
        *,
        concurrency: int = DEFAULT_CONCURRENCY,
        max_cost: float | None = None,
        spent_elsewhere: float | None = 0,
        on_played: OnResult = lambda _: None,
        is_finished: Callable[[Key], bool] | None = None,
    ) -> None:
        self.stopped = ""
        """Why no more episodes start, once that is so."""
        self.is_capped = False
        """Whether that is `max_cost`."""
        self._player, self._store, self.concurrency, self._on_played = player, store, concurrency, on_played
        self._is_finished = is_finished or store.is_finished
        self._cap = None if max_cost is None else CostCap(max_cost, known_sum([store.spent(), spent_elsewhere]))
        self._running: dict[Key, tuple[asyncio.Task[None], list[OnResult]]] = {}
        self._next_to_start, self._ended = asyncio.Lock(), asyncio.Event()
        self._errors_in_a_row = 0
        self._failure: BaseException | None = None

    async def __aenter__(self) -> Self:
        self._signals = ExitStack()
        self._signals.enter_context(interrupted_by_sigterm())
        return self

    async def __aexit__(self, *error: object) -> None:
        self._fail(asyncio.CancelledError())
        tasks = [task for task, _ in self._running.values()]
        for task in tasks:
            task.cancel()
        with self._signals:
            await asyncio.gather(*tasks, return_exceptions=True)

    async def play(self, keys: Iterable[Key], on_result: OnResult = lambda _: None) -> None:
        """Return when these episodes have ended, or the sweep has stopped and those under way have.

        A key is taken only when there is room to start it, so a generator can choose it from the results so far.
        `on_result` is given each one's summary, whether it was just played or stored already.
        """
        awaited: list[Key] = []

        def ended(summary: Summary) -> None:
            awaited.remove(summary.key)
            on_result(summary)

        remaining = iter(keys)
        while True:
            async with self._next_to_start:
                await self._until(lambda: len(self._running) < self.concurrency)
                if (key := next(remaining, None)) is None:
                    break
                if self._is_finished(key) and (stored := self._store.summary(key)):
                    on_result(stored)
                    continue
                if key not in self._running:
                    await self._until(partial(self._is_affordable, key))
                    if not self._start(key):
                        break
                awaited.append(key)
                self._running[key][1].append(ended)
        await self._until(lambda: not awaited)

    async def results(self, keys: Sequence[Key]) -> list[Summary | None]:
        """Play these episodes, and return their summaries in order: None where the sweep stopped before one."""
        await self.play(keys)
        return [self._store.summary(key) for key in keys]

    def _is_affordable(self, key: Key) -> bool:
        return not self._cap or self._cap.covers((key.team, key.distractors))

    def _start(self, key: Key) -> bool:
        self._stop_at_cap()
        if not self.stopped:
            account = self._cap.open((key.team, key.distractors)) if self._cap else None
            self._running[key] = asyncio.create_task(self._episode(key, account)), []
        return not self.stopped

    def _stop_at_cap(self) -> None:
        if self._cap and not self.stopped:
            self.stopped = self._cap.refusal()
            self.is_capped = bool(self.stopped)

    async def _episode(self, key: Key, account: Account | None) -> None:
        ACCOUNT.set(account)
        try:
            record = await self._player(key)
            is_cut = record.summary.reason == CAPPED
            if not is_cut or record.summary.spent != 0:  # One that was cut before it cost anything never began.
                self._store.save(record)
            if self._cap and account:
                self._cap.close(account, record.summary.spent, is_whole=record.summary.score is not None)
            if is_cut:
                self._stop_at_cap()
            self._count(record.summary)
            for tell in (*self._running[key][1], self._on_played):
                tell(record.summary)
        except (Exception, asyncio.CancelledError) as error:
            self._fail(error)
        finally:
            del self._running[key]
            self._ended.set()

    def _count(self, summary: Summary) -> None:
        if summary.status == "provider_error" and summary.reason in ACCESS_REASONS:
            raise InputError(summary.detail)
        self._errors_in_a_row = self._errors_in_a_row + 1 if summary.score is None else 0
        if self._errors_in_a_row >= MAX_ERRORS_IN_A_ROW and not self.stopped:
            self.stopped = f"{self._errors_in_a_row} episodes in a row could not be scored. The last: {summary.detail}"

    def _fail(self, error: BaseException) -> None:
        """The first failure is raised to all who wait."""
        self._failure = self._failure or error
        self._ended.set()

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not (self._failure or condition()):
            self._ended.clear()
            await self._ended.wait()
        if self._failure:
            raise self._failure
