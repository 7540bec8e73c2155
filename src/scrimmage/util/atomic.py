"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """A new file to write, which takes the place of `path` unless the block raises. It has the same suffix."""
    partial = path.with_name(f".scrimmage-{uuid.uuid4().hex}{path.suffix}")
    partial.touch(0o600 if private else 0o666, exist_ok=False)
    try:
        yield partial
        _flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":  # The new name has to outlast a power cut too.
        _flush(path.parent)


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file with one that only its owner can read."""
    with replacing(path, private=True) as partial:
        partial.write_bytes(content)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
