"""Drawing charts in a process of their own, since vl-convert aborts the one it is in, as under `ulimit -v`.

This file is also that process's program, so it imports nothing of ours.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import Any, Literal

MOST_SECONDS = 120

_ONE_AT_A_TIME = threading.Lock()


def draw(spec: dict[str, Any], kind: Literal["svg", "png"]) -> bytes:
    """Raises `OSError` if it cannot be drawn."""
    with _ONE_AT_A_TIME:
        process = _process(os.getpid())
        assert process.stdin and process.stdout
        deadline = threading.Timer(MOST_SECONDS, process.kill)
        try:
            deadline.start()
            process.stdin.write(json.dumps([kind, spec]).encode() + b"\n")
            process.stdin.flush()
            size = int.from_bytes(process.stdout.read(8))
            if not size or len(picture := process.stdout.read(size)) < size:
                raise OSError("the renderer stopped")
            return picture
        except BaseException:
            _process.cache_clear()
            _stop(process)
            raise
        finally:
            deadline.cancel()


@cache
def _process(parent: int) -> "subprocess.Popen[bytes]":
    """Kept for the next chart, since starting takes longer than drawing. A forked parent gets its own."""
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
    )
    atexit.register(lambda: _stop(process) if os.getpid() == parent else None)
    return process


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


def _serve() -> None:
    import vl_convert

    for line in sys.stdin.buffer:
        kind, spec = json.loads(line)
        is_png = kind == "png"
        picture = vl_convert.vegalite_to_png(spec, scale=2) if is_png else vl_convert.vegalite_to_svg(spec).encode()
        sys.stdout.buffer.write(len(picture).to_bytes(8) + picture)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
