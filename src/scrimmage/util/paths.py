"""Where scrimmage keeps what it downloads and what it must not forget."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_state_path


def cache_folder() -> Path:
    return Path(os.environ.get("SCRIMMAGE_CACHE") or user_cache_path("scrimmage")).expanduser()


def approvals_folder() -> Path:
    return Path(os.environ.get("SCRIMMAGE_APPROVALS") or user_state_path("scrimmage") / "approvals").expanduser()
