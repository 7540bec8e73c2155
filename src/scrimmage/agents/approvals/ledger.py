"""The first decision on each approval, and what came of it, on disk for every copy of a chat to find."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from scrimmage.core.errors import RunStopped
from scrimmage.core.events import ToolCrash
from scrimmage.core.prompt import digest
from scrimmage.util.atomic import write_whole
from scrimmage.util.paths import approvals_folder

POLL_SECONDS = 0.05
UNKNOWN = "Error: this call was approved and started, but never reported back. It may or may not have taken effect."


class CompletedCall(msgspec.Struct, omit_defaults=True):
    """What came of a call."""

    text: str
    failed: bool = False
    packed: str = ""
    """For code, a value other than text, as it enters the sandbox."""
    outage: bool = False
    crash: ToolCrash | None = None


class Entry(msgspec.Struct):
    approved: bool
    done: CompletedCall


async def settle(approval: str, approved: bool, work: Callable[[], Awaitable[CompletedCall]]) -> Entry:
    """Do the work, unless any process has begun to settle this approval. Then the result is that one's."""
    from filelock import FileLock, Timeout

    path = approvals_folder() / f"{digest(approval)}.json"
    # Held while the tool runs, and dropped by the system if the process dies.
    lock = FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)
    with _explained(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        while not lock.is_locked:
            try:
                lock.acquire()
            except Timeout:
                await asyncio.sleep(POLL_SECONDS)
    try:
        with _explained(path):
            if path.exists():
                return msgspec.json.decode(path.read_bytes(), type=Entry)
            if approved:
                await _write(path, Entry(approved, CompletedCall(UNKNOWN, failed=True)))
        entry = Entry(approved, await work())
        with _explained(path):
            await _write(path, entry)
        return entry
    finally:
        lock.release()


async def _write(path: Path, entry: Entry) -> None:
    await asyncio.to_thread(write_whole, path, msgspec.json.encode(entry))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, msgspec.DecodeError) as error:
        why = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        advice = "Set SCRIMMAGE_APPROVALS to a folder that can be written to."
        raise RunStopped("no_ledger", f"Cannot keep a record of the approval in {path} ({why}). {advice}") from None
