"""Where scrimmage keeps its own files, and reading a user's."""

import os
from pathlib import Path

from scrimmage.util.errors import InputError


def cache_folder() -> Path:
    from platformdirs import user_cache_path  # No first request waits for it.

    return Path(os.environ.get("SCRIMMAGE_CACHE") or user_cache_path("scrimmage")).expanduser()


def approvals_folder() -> Path:
    from platformdirs import user_state_path

    return Path(os.environ.get("SCRIMMAGE_APPROVALS") or user_state_path("scrimmage") / "approvals").expanduser()


def read_limited(path: Path, limit: int, *, if_missing: str = "", if_large: str = "Split it.") -> bytes:
    """A file's content, if it can be read and has at most `limit` bytes. The two texts advise on each refusal."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path!s:.200}: {error.strerror}. {if_missing}".strip()) from None
    if len(content) > limit:
        raise InputError(f"{path} is over {round(limit / 1e6, 1):g} MB. {if_large}")
    return content
