"""The one way to play many episodes: concurrently, under one cap, each stored as it ends and never played twice."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Self

from scrimmage.core.errors import ACCESS_REASONS
from scrimmage.harness.record import Key, Record, Summary
from scrimmage.harness.store import Store
from scrimmage.util.errors import InputError

PlayEpisode = Callable[[Key], Awaitable[Record]]
OnResult = Callable[[Summary], None]

DEFAULT_CONCURRENCY = 8
MAX_ERRORS_IN_A_ROW = 25


class CostCap:
    """Holds a folder's spending to a cap, by not starting episodes that the rest would probably not pay for."""

    def __init__(self, cap: float, store: Store) -> None:
        self._cap = cap
        self._spent = store.spent()
        self._dearest: dict[tuple[str, int], float] = {}

    def paid(self, summary: Summary) -> None:
        self._spent = None if self._spent is None or summary.spent is None else self._spent + summary.spent
        if summary.score is not None:
            cell = summary.team, summary.distractors
            self._dearest[cell] = max(self._dearest.get(cell, 0), summary.spent or 0)

    def refusal(self) -> str:
        if self._spent is None:
            return "The cost of an episode is unknown, as a server reported no usage, so --max-cost cannot be kept."
        if self._spent >= self._cap:
            return f"${self._spent:,.4f} is spent, which reaches --max-cost {self._cap:g}. Raise it to go on."
        return ""

    def covers(self, running: int) -> bool:
        """Whether something would be left after the episodes under way. Until one has ended, they go one by one."""
        return bool(self._dearest) and (self._spent or 0) + running * max(self._dearest.values()) < self._cap


class Sweep:
    """Plays the episodes that it is asked for. Any number of tasks may ask at once, and they share its limits.

    Leaving its `async with` block cancels the episodes that are under way.

    Args:
        player: Plays one episode.
        store: Takes each record, and answers for the episodes that it already holds.
        concurrency: Episodes at once.
        max_cost: Dollars that the store's episodes may cost in all, those of earlier runs included.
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
        on_played: OnResult = lambda _: None,
        is_finished: Callable[[Key], bool] | None = None,
    ) -> None:
        self.stopped = ""
        """Why no more episodes start, once that is so."""
        self._player, self._store, self._concurrency, self._on_played = player, store, concurrency, on_played
        self._is_finished = is_finished or store.is_finished
        self._cap = None if max_cost is None else CostCap(max_cost, store)
        self._running: dict[Key, tuple[asyncio.Task[None], list[OnResult]]] = {}
        self._next_to_start, self._ended = asyncio.Lock(), asyncio.Event()
        self._errors_in_a_row = 0
        self._failure: BaseException | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        self._fail(asyncio.CancelledError())
        tasks = [task for task, _ in self._running.values()]
        for task in tasks:
            task.cancel()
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
                await self._until(self._has_room)
                if (key := next(remaining, None)) is None:
                    break
                if self._is_finished(key) and (stored := self._store.summary(key)):
                    on_result(stored)
                elif key in self._running or self._start(key):
                    awaited.append(key)
                    self._running[key][1].append(ended)
                else:
                    break
        await self._until(lambda: not awaited)

    async def results(self, keys: Sequence[Key]) -> list[Summary | None]:
        """Play these episodes, and return their summaries in order: None where the sweep stopped before one."""
        await self.play(keys)
        return [self._store.summary(key) for key in keys]

    def _has_room(self) -> bool:
        running = len(self._running)
        return not running or (running < self._concurrency and (not self._cap or self._cap.covers(running)))

    def _start(self, key: Key) -> bool:
        self.stopped = self.stopped or (self._cap.refusal() if self._cap else "")
        if not self.stopped:
            self._running[key] = asyncio.create_task(self._episode(key)), []
        return not self.stopped

    async def _episode(self, key: Key) -> None:
        try:
            record = await self._player(key)
            self._store.save(record)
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
        if self._cap:
            self._cap.paid(summary)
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
