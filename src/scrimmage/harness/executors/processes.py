"""Episodes spread over local processes, each of which plays many at once."""

import asyncio
import pickle
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import msgspec

from scrimmage.harness.executors import Job, WorkerSetup, lost, worker
from scrimmage.harness.executors.worker import Outcome, frame
from scrimmage.harness.record import Key, Record
from scrimmage.harness.sweep import PlayEpisode
from scrimmage.util.errors import InputError

ATTEMPTS = 3


@asynccontextmanager
async def process_pool(setup: WorkerSetup, count: int) -> AsyncIterator[PlayEpisode]:
    workers = [_WorkerProcess(setup.player) for _ in range(count)]

    async def play(key: Key) -> Record:
        for _ in range(ATTEMPTS):
            outcome = await min(workers, key=lambda candidate: len(candidate.pending)).play(setup.job(key))
            if outcome and outcome.record:
                return outcome.record
            if outcome:
                raise InputError(outcome.error)
        return lost(key, f"The process playing it died, {ATTEMPTS} times.")

    try:
        yield play
    finally:
        await asyncio.gather(*(each.stop() for each in workers))


class _WorkerProcess:
    """Starts its process when it is first needed, and again if that dies."""

    def __init__(self, setup: bytes) -> None:
        self._setup = setup
        self.pending: dict[Key, asyncio.Future[Outcome | None]] = {}
        self._process: asyncio.subprocess.Process | None = None
        self._listener: asyncio.Task[None] | None = None
        self._starting = asyncio.Lock()

    async def play(self, job: Job) -> Outcome | None:
        """None when the process died first."""
        outcome: asyncio.Future[Outcome | None] = asyncio.get_running_loop().create_future()
        self.pending[job.key] = outcome
        try:
            async with self._starting:
                process = self._process or await self._start()
            assert process.stdin
            if not outcome.done():
                process.stdin.write(frame(msgspec.json.encode(job)))
            return await outcome
        finally:
            del self.pending[job.key]

    async def stop(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
        if self._listener:
            await self._listener

    async def _start(self) -> asyncio.subprocess.Process:
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(sys.executable, "-Pm", worker.__name__, stdin=pipe, stdout=pipe)
        assert process.stdin
        process.stdin.write(frame(pickle.dumps((sys.path, self._setup))))
        self._process, self._listener = process, asyncio.create_task(self._listen(process))
        return process

    async def _listen(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout
        with suppress(asyncio.IncompleteReadError):
            while True:
                size = int.from_bytes(await process.stdout.readexactly(8))
                outcome = msgspec.json.decode(await process.stdout.readexactly(size), type=Outcome)
                if (waiting := self.pending.get(outcome.key)) and not waiting.done():
                    waiting.set_result(outcome)
        self._process = None
        for waiting in self.pending.values():
            if not waiting.done():
                waiting.set_result(None)
        await process.communicate()
