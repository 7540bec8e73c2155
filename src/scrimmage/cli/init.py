from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument

from scrimmage.util.errors import InputError

FILES = ("agents.py", "tasks.csv", "experiment.toml")


def init(folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write it.")] = Path()) -> None:
    """Write a small working example: agents, tasks and an experiment."""
    if taken := [name for name in FILES if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} exists already, so nothing was written. Try: scrimmage init NEW_DIR")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            (folder / name).write_bytes((files("scrimmage.cli") / "starter" / name).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Name another folder.") from None
    print(f"Wrote {', '.join(str(folder / name) for name in FILES)}.")
    print(f"Next: scrimmage compare {folder / 'experiment.toml'}")
