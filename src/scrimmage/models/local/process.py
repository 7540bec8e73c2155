"""Starting and stopping the server's process. One serves every model of a program that names the same file."""

import atexit
import importlib.util
import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from scrimmage.models.local.weights import find_weights
from scrimmage.util.errors import InputError

MAX_THREADS = 8
SHORT_SPIN = {"GOMP_SPINCOUNT": "2000"}
"""OpenMP's threads spin while they wait for each other, which is ruinous once another program takes a core."""


class ServerProcess:
    def __init__(self, weights: Path, context: int) -> None:
        self.key = secrets.token_urlsafe(24)
        script = Path(__file__).with_name("server.py")
        settings = {"path": str(weights), "key": self.key, "context": context, "threads": _threads()}
        with tempfile.TemporaryFile() as errors:
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", str(script)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=SHORT_SPIN | dict(os.environ),
            )
            atexit.register(self.stop)
            assert process.stdin and process.stdout
            with suppress(OSError):
                process.stdin.write(json.dumps(settings).encode() + b"\n")
                process.stdin.flush()
            ready = next((line for line in process.stdout if line.startswith(b"listening ")), None)
            if ready is None:
                self.stop()
                errors.seek(0)
                lines = errors.read().decode(errors="replace").strip().splitlines() or ["it gave no reason"]
                cause = next((line for line in lines if "error" in line.lower()), lines[-1])
                raise InputError(f"llama.cpp could not run {weights} ({cause[:200]}). Check that the file is whole.")
        self.url = ready.split()[1].decode()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError, ValueError):
            self._process.communicate()


_RUNNING: dict[tuple[str, int], ServerProcess] = {}
_STARTING = threading.Lock()


def running_server(name: str, context: int) -> ServerProcess:
    """Blocks while the weights are fetched and loaded. A server that has died is replaced."""
    with _STARTING:
        server = _RUNNING.get((name, context))
        if server is None or not server.is_running:
            if importlib.util.find_spec("xllamacpp") is None:
                raise InputError(
                    "The embedded model needs xllamacpp, which is not installed on this platform. "
                    "Run pip install xllamacpp, or name another model, such as ollama:NAME."
                )
            server = _RUNNING[name, context] = ServerProcess(find_weights(name), context)
        return server


def _threads() -> int:
    chosen = os.environ.get("SCRIMMAGE_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(chosen) if chosen.isdecimal() and int(chosen) else min(cores, MAX_THREADS)
