"""Running many episodes at once, until they are done or there is a reason to stop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator

from scrimmage.harness.record import Key, Record, Summary
from scrimmage.harness.store import Store
from scrimmage.util.errors import InputError

PlayEpisode = Callable[[Key], Awaitable[Record]]

FATAL = ("key_refused", "no_credit", "not_found", "certificate", "not_configured")
"""The reasons of `AccessRefused`: every other episode would end the same way."""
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


async def sweep(
    keys: Iterator[Key],
    player: PlayEpisode,
    store: Store,
    *,
    concurrency: int,
    max_cost: float | None,
    on_episode: Callable[[Summary], None],
) -> str:
    """Play and store each episode. Returns why it stopped short, or nothing when it did not."""
    cap = None if max_cost is None else CostCap(max_cost, store)
    running: set[asyncio.Future[Record]] = set()
    ended: asyncio.Queue[asyncio.Future[Record]] = asyncio.Queue()
    stop, errors_in_a_row, exhausted = "", 0, False
    try:
        while True:
            while not (stop or exhausted) and len(running) < concurrency:
                if cap and running and not cap.covers(len(running)):
                    break
                key = next(keys, None)
                exhausted = key is None
                if key and not (stop := cap.refusal() if cap else ""):
                    running.add(started := asyncio.ensure_future(player(key)))
                    started.add_done_callback(ended.put_nowait)
            if not running:
                return stop
            task = await ended.get()
            running.remove(task)
            summary = _keep(task.result(), store)
            on_episode(summary)
            if cap:
                cap.paid(summary)
            errors_in_a_row = errors_in_a_row + 1 if summary.score is None else 0
            if errors_in_a_row >= MAX_ERRORS_IN_A_ROW and not stop:
                stop = f"{errors_in_a_row} episodes in a row could not be scored. The last: {summary.detail}"
    finally:
        await _abandon(running, store)


def _keep(record: Record, store: Store) -> Summary:
    store.save(record)
    if record.summary.status == "provider_error" and record.summary.reason in FATAL:
        raise InputError(record.summary.detail)
    return record.summary


async def _abandon(running: set[asyncio.Future[Record]], store: Store) -> None:
    """Cancel what is under way, and keep what has ended meanwhile."""
    for task in running:
        task.cancel()
    for outcome in await asyncio.gather(*running, return_exceptions=True):
        if isinstance(outcome, Record) and outcome.summary.score is not None:
            store.save(outcome)
