"""Ways to play episodes outside this process. Each gives a `PlayEpisode`, and the store keeps its one writer."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from msgspec import Struct, structs

from scrimmage.harness.record import Key, Record, Summary


class Job(Struct, frozen=True):
    key: Key
    team: bytes = b""
    """A team that was added after the workers' set-up was made, pickled."""


PlayJob = Callable[[Job], Awaitable[Record]]


class WorkerSetup(NamedTuple):
    player: bytes
    """A pickled function that returns a worker's `PlayJob`."""
    job: Callable[[Key], Job]


def lost(key: Key, detail: str) -> Record:
    """An episode whose workers kept dying. It is unscored, and tried again on resuming."""
    summary = Summary(
        **structs.asdict(key),
        status="provider_error",
        score=None,
        reason="worker_died",
        detail=detail,
        spent=0,
    )
    return Record(summary, [], {})
