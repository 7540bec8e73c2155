"""The names by which an experiment file in some folder can refer to the user's files, objects and models."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from scrimmage.core.model import Model
from scrimmage.experiment.code_changes.bytecode import is_users
from scrimmage.experiment.user_code import UserCode
from scrimmage.models.registry import ARGUMENTS
from scrimmage.util.secrets import redacted


class Unwritable(Exception):
    """Something that no file can name. The message says what."""


class References:
    def __init__(self, folder: Path, code: UserCode) -> None:
        self._folder, self._code = folder.resolve(), code
        self.python_path: dict[str, None] = {}
        """The folders that the modules named so far are imported from."""
        self.keyed: dict[str, None] = {}
        """The models whose key was left out."""

    def path(self, path: str | Path) -> str:
        """Relative within the working directory, so that the project can be moved as a whole."""
        path, project = Path(path).expanduser().resolve(), Path.cwd().resolve()
        moves_along = path.is_relative_to(project) and self._folder.is_relative_to(project)
        return Path(os.path.relpath(path, self._folder) if moves_along else path).as_posix()

    def code(self, value: object, what: str) -> str:
        """A reference as the user wrote it, or an object that a module of theirs holds."""
        reference = str(value) if isinstance(value, str | Path) else self._find(value, what)
        place, _, name = reference.rpartition(":")
        if reference.endswith(".py") or Path(reference).is_file():
            return self.path(reference)
        if place.endswith(".py"):
            return f"{self.path(place)}:{name}"
        top = sys.modules.get(reference.partition(":")[0].partition(".")[0])
        for location in getattr(top, "__path__", None) or filter(None, [getattr(top, "__file__", None)]):
            if is_users(location):
                self.python_path[self.path(Path(location).parent)] = None
        return reference

    def model(self, model: Model) -> str | dict[str, Any]:
        """Its name, or a table of its `name` and settings. Keys are left out, and other secrets hidden."""
        if model not in ARGUMENTS or self._code.reference_to(model):
            return self.code(model, f"the model {model.name}")
        arguments = dict(ARGUMENTS[model])
        if arguments.pop("api_key", None):
            self.keyed[model.name] = None
        if arguments.get("ca_bundle"):
            arguments["ca_bundle"] = self.path(arguments["ca_bundle"])
        return redacted(arguments) if len(arguments) > 1 else str(arguments["name"])

    def _find(self, value: object, what: str) -> str:
        if reference := self._code.reference_to(value):
            return reference
        holders = [
            (module, name)
            for module in _user_modules()
            for name, held in list(vars(module).items())
            if held is value and not name.startswith("_")
        ]
        if not holders:
            raise Unwritable(f"no file that can be imported defines {what}")
        home = getattr(value, "__module__", None)
        module, name = next((holder for holder in holders if holder[0].__name__ == home), holders[0])
        is_in_package = "." in module.__name__ and not module.__name__.startswith("_scrimmage_")
        return f"{module.__name__ if is_in_package else module.__file__}:{name}"


def _user_modules() -> Iterator[ModuleType]:
    """Without the running script, which would start its comparison again if it were loaded."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file != script and is_users(file):
            yield module
