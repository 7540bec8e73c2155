"""A local worker process: reads jobs from its parent, plays them concurrently, and writes back records."""

import asyncio
import os
import pickle
import signal
import sys
import threading
import traceback
from typing import BinaryIO

import msgspec

from scrimmage.harness.executors import Job, PlayJob
from scrimmage.harness.record import Key, Record
from scrimmage.util.errors import InputError


class Outcome(msgspec.Struct):
    key: Key
    record: Record | None = None
    error: str = ""


def frame(content: bytes) -> bytes:
    return len(content).to_bytes(8) + content


def _read(source: BinaryIO) -> bytes:
    size = int.from_bytes(source.read(8))
    if not size:
        os._exit(0)  # The parent is gone, and nobody would store what is under way.
    return source.read(size)


async def _serve(source: BinaryIO, sink: BinaryIO) -> None:
    loop = asyncio.get_running_loop()
    jobs: asyncio.Queue[Job] = asyncio.Queue()
    sys.path[:], setup = pickle.loads(_read(source))
    player: PlayJob | None = None

    def listen() -> None:
        while True:
            loop.call_soon_threadsafe(jobs.put_nowait, msgspec.json.decode(_read(source), type=Job))

    async def play(job: Job) -> None:
        nonlocal player
        try:
            player = player or pickle.loads(setup)()
            outcome = msgspec.json.encode(Outcome(job.key, await player(job)))
        except Exception as error:
            message = str(error) if isinstance(error, InputError) else f"A worker failed: {traceback.format_exc(0)}"
            outcome = msgspec.json.encode(Outcome(job.key, error=message.strip()))
        sink.write(frame(outcome))
        sink.flush()

    threading.Thread(target=listen, daemon=True).start()
    async with asyncio.TaskGroup() as episodes:
        while True:
            episodes.create_task(play(await jobs.get()))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Tools may print, or start programs that read.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    asyncio.run(_serve(source, sink))


if __name__ == "__main__":
    main()
