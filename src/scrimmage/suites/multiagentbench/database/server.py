"""Throw-away PostgreSQL clusters that cannot outlive this process, however it dies.

Each episode has a whole cluster, because the statistics and lock views span one: in a shared cluster a team would see
other episodes' faults. `initdb` is slow, so it runs once and its folder is copied.
"""

import asyncio
import atexit
import os
import re
import shutil
import stat
import subprocess
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from glob import glob
from pathlib import Path
from typing import Any

from scrimmage.util.errors import InputError

OLDEST_VERSION = 15
INSTALL = "Run: sudo apt-get install postgresql (Debian, Ubuntu) or brew install postgresql@17 (macOS)"
LAYOUTS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
)
LONGEST_TEMPORARY_PATH = 55
"""A unix socket's whole path may have about a hundred bytes."""
SETTINGS = {
    "listen_addresses": "",
    "shared_preload_libraries": "pg_stat_statements",
    "shared_buffers": "16MB",
    "dynamic_shared_memory_type": "mmap",
    "temp_file_limit": "64MB",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "max_worker_processes": "0",
    "max_logical_replication_workers": "0",
    "fsync": "off",
    "full_page_writes": "off",
    "autovacuum": "off",
    "jit": "off",
}
READY = "ready to accept connections"

# Each script waits for its standard input to close, which the kernel sees to even after kill -9, and then cleans up.
_SIGNALS = "trap '' PIPE; trap : HUP INT TERM"
_TEMPLATE = f"""{_SIGNALS}
folder=$1 programs=$2
"$programs/initdb" -D "$folder/data" -U admin -A trust -E UTF8 --locale=C --no-sync --wal-segsize=1 >/dev/null \\
    && echo {READY}
exec >/dev/null 2>&1
read _
rm -rf "$folder"
"""
_SERVER = f"""{_SIGNALS}
folder=$1 programs=$2 template=$3
shift 3
ulimit -v 524288 2>/dev/null  # An agent's query must not take the machine's memory.
cp -Rp "$template/data" "$folder/data"
"$programs/postgres" -D "$folder/data" -k "$folder" "$@" </dev/null &
exec >/dev/null 2>&1
read _
kill -TERM $!  # QUIT is ignored until the server has set its own handlers.
kill -QUIT $!
wait
rm -rf "$folder"
"""


def find_programs() -> Path:
    """The folder of `initdb` and `postgres`: the one on the PATH, or else the newest that is installed."""
    on_path = shutil.which("initdb")
    installed = [Path(found) for layout in LAYOUTS for found in glob(layout)]  # noqa: PTH207
    for folder in [*([Path(on_path).resolve().parent] if on_path else []), *sorted(installed, key=_version)[::-1]]:
        if _version(folder) >= OLDEST_VERSION:
            return folder
    raise InputError(f"mab-database needs PostgreSQL {OLDEST_VERSION} or later, and found no such initdb. {INSTALL}")


@cache
def _version(folder: Path) -> int:
    try:
        said = subprocess.run([folder / "initdb", "--version"], capture_output=True, text=True, check=False).stdout
    except OSError:
        return 0
    found = re.search(r"\d+", said)
    return int(found[0]) if found else 0


@asynccontextmanager
async def cluster(programs: Path) -> AsyncIterator[Path]:
    """Gives the folder of a new server's socket. Its superuser is `admin`."""
    template = await asyncio.to_thread(_template, programs)
    keeper = _ServerKeeper(_SERVER, programs, template, *(f"--{name}={value}" for name, value in SETTINGS.items()))
    try:
        await asyncio.to_thread(keeper.wait_until_ready)
        yield keeper.folder
    finally:
        keeper.release()
        await asyncio.to_thread(keeper.stop)


class _ServerKeeper:
    """A shell that owns a temporary folder, and whatever runs in it."""

    def __init__(self, script: str, *arguments: str | Path) -> None:
        identity = _unprivileged()
        self.folder = Path(tempfile.mkdtemp(prefix="scrimmage-pg-", dir=_temporary_folder(bool(identity))))
        try:
            if identity:
                os.chown(self.folder, identity["user"], identity["group"])
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", script, "sh", self.folder, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd="/",
                env={"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath, "LC_ALL": "C"},
                start_new_session=True,  # Ctrl-C is the parent's to handle.
                **identity,
            )
        except OSError:
            self.folder.rmdir()
            raise
        atexit.register(self.stop)

    def wait_until_ready(self) -> None:
        assert self._process.stdout
        said = []
        with self._process.stdout as lines:
            for line in lines:
                said.append(line.decode(errors="replace").strip())
                if READY in said[-1]:
                    return
        cause = next((line for line in said if re.search("FATAL|error|denied", line)), " ".join(said[-1:]))
        raise InputError(f"PostgreSQL did not start: {cause or 'it gave no reason'}\n{INSTALL}")

    def release(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def stop(self) -> None:
        self.release()
        self._process.wait()
        atexit.unregister(self.stop)


_TEMPLATES: dict[Path, Path] = {}
_MAKING = threading.Lock()


def _template(programs: Path) -> Path:
    with _MAKING:
        if programs not in _TEMPLATES:
            keeper = _ServerKeeper(_TEMPLATE, programs)
            try:
                keeper.wait_until_ready()
            except InputError:
                keeper.stop()
                raise
            _TEMPLATES[programs] = keeper.folder
        return _TEMPLATES[programs]


def _unprivileged() -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid():
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _temporary_folder(for_another_user: bool) -> Path:
    folder = Path(tempfile.gettempdir()).resolve()
    is_open = (
        all(each.stat().st_mode & stat.S_IXOTH for each in folder.parents) and folder.stat().st_mode & stat.S_IWOTH
    )
    fits = len(bytes(folder)) <= LONGEST_TEMPORARY_PATH and "," not in str(folder)
    return folder if fits and (is_open or not for_another_user) else Path("/tmp")
