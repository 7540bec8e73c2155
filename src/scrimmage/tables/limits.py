"""How much a file may hold. Each limit is far above any real table, and keeps a broken one from filling the memory."""

from scrimmage.util.errors import InputError

MAX_BYTES = 100_000_000
"""On disk, and again when unpacked or when YAML aliases are written out."""
MAX_VALUES = 10_000_000
MAX_DEPTH = 50


def check_size(where: str, *, size: int = 0, values: int = 0) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{where} holds over {MAX_BYTES / 1e6:g} MB of data. Split it, or remove what is not needed.")
    if values > MAX_VALUES:
        raise InputError(f"{where} holds over {MAX_VALUES:,} values. Split it, or remove what is not needed.")


def is_too_deep(document: object) -> bool:
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        containers = [
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        ]
        if not containers:
            return False
        level = [item for container in containers for item in container]
    return True


def too_deep(where: str) -> InputError:
    return InputError(f"{where} is nested more than {MAX_DEPTH} levels deep. Flatten it.")
