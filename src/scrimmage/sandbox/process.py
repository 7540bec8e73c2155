"""A worker's process group: starting, pausing, measuring and killing it. Nothing here belongs to an event loop."""

import os
import signal
import socket
import subprocess
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

from scrimmage.sandbox.folder import MAX_DEPTH, MAX_ENTRIES, Folder
from scrimmage.sandbox.isolation import launch
from scrimmage.sandbox.settings import Sandbox

WATCH_SECONDS = 0.1
REAP_SECONDS = 5


class Process:
    def __init__(self, backend: str, sandbox: Sandbox, folder: Folder) -> None:
        self._sandbox, self._folder = sandbox, folder
        self._wrapped = backend == "bubblewrap"
        self._lock = threading.RLock()
        self._keeper = _keeper(os.getpid())
        self.breach = ""
        """The limit for which it was killed."""
        self.running = self.unchecked = True
        self.channel, theirs = socket.socketpair()
        self.channel.setblocking(False)
        with theirs:
            command, environment = launch(backend, folder, theirs.fileno())
            self._child = self._keeper.parent.submit(
                subprocess.Popen[bytes],
                command,
                env=environment,
                cwd=folder.work,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            ).result()
        assert self._child.stdout
        self._output = self._child.stdout
        self.pid, self.output = self._child.pid, self._output.fileno()
        os.set_blocking(self.output, False)
        self._keeper.watch(self)

    def pause(self) -> None:
        """Threads and children that a snippet leaves behind get no time of their own."""
        self._signal(signal.SIGSTOP)
        self.running = False

    def resume(self) -> None:
        self.running = self.unchecked = True
        self._signal(signal.SIGCONT)

    def kill(self) -> int:
        """Returns the exit status, once the process is gone."""
        with self._lock:
            if self._wrapped and self._child.returncode is None:
                self._kill_inside()
            self._signal(signal.SIGKILL)
            self._keeper.watched.discard(self)
            return self._child.wait()

    def close(self) -> None:
        self.kill()
        self.channel.close()
        self._output.close()

    def check(self, members: list[int]) -> None:
        """Kill the group if it has passed a limit that the kernel applies only to one process or one file."""
        self.unchecked = self.running
        sandbox = self._sandbox
        members = [pid for pid in members if not (self._wrapped and pid == self.pid)]
        if len(members) > sandbox.processes:
            breach = f"it had over {sandbox.processes} processes"
        elif sum(map(_resident_bytes, members)) > sandbox.memory_mb << 20:
            breach = f"it used over {sandbox.memory_mb} MB of memory"
        elif self._folder.size() + _unlinked_bytes(members) > (sandbox.disk_mb + 1) << 20:
            breach = (
                f"its files took over {sandbox.disk_mb} MB, {MAX_ENTRIES:,} entries or {MAX_DEPTH} levels. "
                "All files were deleted"
            )
        else:
            return
        with self._lock:  # Whoever sees the death waits here, until the folder is fit for the next worker.
            self.breach = breach
            self.kill()
            if breach.endswith("deleted"):
                self._folder.empty()

    def _kill_inside(self) -> None:
        """Spare bubblewrap, so that it reaps the worker: in a container there may be no init to do it."""
        deadline = time.monotonic() + REAP_SECONDS
        while self._child.poll() is None and time.monotonic() < deadline:
            for pid in _groups()[self.pid]:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGCONT if pid == self.pid else signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(0.02)

    def _signal(self, number: int) -> None:
        with self._lock, suppress(ProcessLookupError, PermissionError):
            if self._child.returncode is None:  # Once reaped, its number may be someone else's.
                os.killpg(self.pid, number)


class _ProcessKeeper:
    """Two threads that serve every worker of this program."""

    def __init__(self) -> None:
        # Linux kills a worker when the thread that started it ends, so that thread has to last.
        self.parent = ThreadPoolExecutor(1, thread_name_prefix="scrimmage-sandbox")
        self.watched: set[Process] = set()
        self._needed = threading.Event()
        threading.Thread(target=self._patrol, name="scrimmage-watchdog", daemon=True).start()

    def watch(self, process: Process) -> None:
        self.watched.add(process)
        self._needed.set()

    def _patrol(self) -> None:
        while self.watched or self._needed.wait():
            self._needed.clear()
            time.sleep(WATCH_SECONDS)
            if active := [process for process in list(self.watched) if process.running or process.unchecked]:
                with suppress(OSError):  # Out of descriptors, say. The next round tries again.
                    groups = _groups()
                    for process in active:
                        process.check(groups[process.pid])


@cache
def _keeper(pid: int) -> _ProcessKeeper:
    """One for each process id, since threads do not survive a fork."""
    return _ProcessKeeper()


def _groups() -> dict[int, list[int]]:
    groups: dict[int, list[int]] = defaultdict(list)
    with suppress(FileNotFoundError), os.scandir("/proc") as entries:
        for pid in (int(entry.name) for entry in entries if entry.name.isdigit()):
            with suppress(OSError):
                groups[os.getpgid(pid)].append(pid)
    return groups


def _resident_bytes(pid: int) -> int:
    try:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except (OSError, IndexError):
        return 0


def _unlinked_bytes(pids: list[int]) -> int:
    """Temporary files take space without having a name."""
    sizes = {}
    for pid in pids:
        with suppress(OSError):
            for descriptor in Path(f"/proc/{pid}/fd").iterdir():
                if not (status := descriptor.stat()).st_nlink:
                    sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values())
