"""The reruns of many episodes, played through one sweep and kept, so that none is paid for twice."""

from collections.abc import Awaitable, Callable
from typing import Self

import msgspec

from scrimmage.experiment.replay.replayer import Departure
from scrimmage.harness.record import Key, Record, Summary
from scrimmage.harness.store import Store
from scrimmage.harness.sweep import Sweep

NOT_REPLAYABLE = "not_replayable"


class RerunSweep:
    """Each rerun is named by a key and brings its own way to be played."""

    def __init__(self, store: Store, *, concurrency: int, max_cost: float | None) -> None:
        self._store = store
        self._players: dict[Key, Callable[[], Awaitable[Record]]] = {}
        self._sweep = Sweep(self._play, store, concurrency=concurrency, max_cost=max_cost)

    async def __aenter__(self) -> Self:
        await self._sweep.__aenter__()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._sweep.__aexit__(*error)

    @property
    def stopped(self) -> str:
        """Why no more reruns start, once that is so."""
        return self._sweep.stopped

    async def record(self, key: Key, play: Callable[[], Awaitable[Record]]) -> Record | None:
        """The stored one, or else a new one. None where the sweep stopped first."""
        self._players[key] = play
        (summary,) = await self._sweep.results([key])
        del self._players[key]
        if summary is None or (self.stopped and summary.score is None):
            return None
        return Record(summary, self._store.events(key), {})

    async def _play(self, key: Key) -> Record:
        named = msgspec.structs.asdict(key)
        try:
            record = await self._players[key]()
        except Departure as error:  # One episode that cannot be replayed says nothing of the others.
            summary = Summary(
                **named, status="ok", score=None, reason=NOT_REPLAYABLE, detail=error.how, spent=error.spent
            )
            return Record(summary, [], {})
        return msgspec.structs.replace(record, summary=msgspec.structs.replace(record.summary, **named))
