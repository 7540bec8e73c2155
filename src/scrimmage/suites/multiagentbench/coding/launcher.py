"""Runs in the sandbox, as `python -c THIS program|tests SECONDS INPUT`. Its exit status says whether all went well."""

import io
import os
import runpy
import sys
import threading
import time
import unittest
from typing import Any, NoReturn

IDLE_CPU_SECONDS = 0.02
"""In the last second before the deadline. A server that waits uses less, and a loop that spins far more."""


def _end(status: int, why: str) -> NoReturn:
    print(f"\n[{why}]", flush=True)
    os._exit(status)


class _Keyboard(io.TextIOWrapper):
    """A program that has got as far as asking its user for something has run. It would crash on an empty input."""

    def readline(self, *size: Any) -> str:  # type: ignore[override]
        return super().readline(*size) or _end(0, "It is waiting for input.")


def _watch(seconds: float, may_wait: bool) -> None:
    time.sleep(max(0, seconds - 1))
    used = time.process_time()
    time.sleep(1)
    if may_wait and time.process_time() - used < IDLE_CPU_SECONDS:
        _end(0, f"It is waiting, without an error, after {seconds:g} seconds.")
    _end(1, f"It was stopped, unfinished, after {seconds:g} seconds.")


if __name__ == "__main__":
    _, what, seconds, typed = sys.argv
    sys.argv = ["solution.py"]
    threading.Thread(target=_watch, args=(float(seconds), what == "program"), daemon=True).start()
    if what == "tests":
        result = unittest.main("test_solution", exit=False).result
        sys.exit(not (result.testsRun and result.wasSuccessful()))
    sys.stdin = _Keyboard(io.BytesIO(typed.encode()), "utf-8")
    runpy.run_path("solution.py", run_name="__main__")
