"""How code is isolated, and how much it may use."""

from dataclasses import dataclass
from typing import Literal, get_args

from scrimmage.util.errors import InputError

Isolation = Literal["auto", "bubblewrap", "nono", "none"]
_LEAST = {"memory_mb": 128, "disk_mb": 1, "processes": 1, "output_characters": 100}


@dataclass(frozen=True)
class Sandbox:
    """Where a code agent's snippets and the shell tool's commands run.

    Args:
        isolation: `auto` takes bubblewrap where it works, else nono-py, and refuses to run with neither.
            `none` gives the code your files and your network.
        memory_mb: The address space of each process, and the resident memory of all of them together.
        disk_mb: The size of the conversation's work folder.
        processes: How many may exist at once, the interpreter included.
        output_characters: How much of one step's output the model reads. The middle is cut.
    """

    isolation: Isolation = "auto"
    memory_mb: int = 2048
    disk_mb: int = 256
    processes: int = 32
    output_characters: int = 20_000

    def __post_init__(self) -> None:
        if self.isolation not in get_args(Isolation):
            raise InputError.unknown("isolation", str(self.isolation), get_args(Isolation))
        for name, least in _LEAST.items():
            value = getattr(self, name)
            if not isinstance(value, int) or not least <= value <= 1 << 30:
                raise InputError(f"Sandbox({name}={value!r}) is not a limit. Give a whole number of {least} or more.")


def check_settings(sandbox: object, timeout: object) -> None:
    if not isinstance(sandbox, Sandbox):
        raise InputError(f"sandbox= takes a Sandbox(...), not {sandbox!r}.")
    if not (isinstance(timeout, int | float) and 0 < timeout < float("inf")):
        raise InputError(f"timeout={timeout!r} is not a time. Give a number of seconds above 0.")
