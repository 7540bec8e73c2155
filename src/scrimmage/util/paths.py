"""Where scrimmage keeps what it downloads and what it must not forget."""

import os
import tempfile
from pathlib import Path

from platformdirs import user_cache_path, user_state_path


def cache_folder() -> Path:
    return Path(os.environ.get("SCRIMMAGE_CACHE") or user_cache_path("scrimmage")).expanduser()


def approvals_folder() -> Path:
    return Path(os.environ.get("SCRIMMAGE_APPROVALS") or user_state_path("scrimmage") / "approvals").expanduser()


def write_whole(path: Path, content: bytes) -> None:
    """A crash leaves the old file or the new one. Only its owner can read it."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".scrimmage-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    if os.name == "posix":  # The new name has to outlast a power cut too.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
