"""Episodes spread over the workers of a Dask scheduler."""

import pickle
import threading
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from importlib import import_module
from typing import Any

import msgspec

from scrimmage.harness.executors import Job, PlayJob, WorkerSetup, lost
from scrimmage.harness.record import Key, Record
from scrimmage.harness.sweep import PlayEpisode
from scrimmage.util.errors import InputError, ScrimmageError
from scrimmage.util.event_loop import in_background
from scrimmage.util.extras import require

CONNECT_SECONDS = 10
WORKER_SECONDS = 60

_PREPARING = threading.Lock()


@asynccontextmanager
async def dask_cluster(setup: WorkerSetup, address: str) -> AsyncIterator[PlayEpisode]:
    require("--cluster", "cluster", "distributed")
    distributed = import_module("distributed")
    try:
        client = await distributed.Client(address, asynchronous=True, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Check the address, and that it runs.") from None

    async def play(key: Key) -> Record:
        # Dask runs a task again elsewhere when its worker dies.
        future = client.submit(_play, shared, msgspec.json.encode(setup.job(key)), pure=False)
        try:
            return msgspec.json.decode(await future, type=Record)
        except distributed.KilledWorker:
            return lost(key, "Every worker that played it died.")
        except InputError as error:
            raise InputError(f"On a worker: {error}") from None
        except Exception as error:
            raise ScrimmageError(
                f"The cluster failed ({type(error).__name__}: {error}). Run again to resume."
            ) from None
        finally:
            future.release()

    async with client:
        try:
            await client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"The scheduler at {address} has no workers. Start one: dask worker {address}") from None
        # A task, not scattered data, so that it is made again if the workers that hold it die.
        shared = client.submit(bytes, uuid.uuid4().bytes + setup.player, pure=False)
        yield play


def _play(sweep: bytes, job: bytes) -> bytes:
    with _PREPARING:
        player = _player(sweep)
    import_module("distributed").secede()  # An episode mostly waits, so it gives up its place in the thread pool.
    episode: Any = player(msgspec.json.decode(job, type=Job))
    # Not on the worker's own loop, so that a tool which blocks cannot stop its heartbeat.
    return msgspec.json.encode(in_background(episode).result())


@lru_cache(maxsize=4)
def _player(sweep: bytes) -> PlayJob:
    player: PlayJob = pickle.loads(sweep[16:])()
    return player
