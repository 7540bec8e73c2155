"""The version of scrimmage that is running."""

from functools import cache


@cache
def version() -> str:
    from importlib import metadata  # It is slow to import.

    return metadata.version("scrimmage")
