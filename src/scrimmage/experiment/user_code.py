"""Loading the user's Python: an agents file, `FILE.py:name`, or `package.module:name`."""

import inspect
import linecache
import pkgutil
import sys
import tokenize
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from scrimmage.core.prompt import digest
from scrimmage.toolkit.foreign.member import foreign_agent, library_kind
from scrimmage.util.errors import InputError


class UserCode:
    """Keeps the text of each file it runs, so that a worker on another machine can run the same."""

    def __init__(self, sources: dict[str, str] | None = None) -> None:
        self.sources = sources or {}
        self._modules: dict[str, ModuleType] = {}

    def file(self, name: str | Path) -> ModuleType:
        name = str(name)
        if name not in self.sources:
            try:
                with tokenize.open(name) as file:
                    self.sources[name] = file.read()
            except OSError as error:
                raise InputError(f"Cannot read {name}: {error.strerror}. `scrimmage init` writes an example.") from None
            except (SyntaxError, UnicodeDecodeError):
                raise InputError(f"{name} is not Python in UTF-8. Save it as that.") from None
        if name not in self._modules:
            self._modules[name] = _run(name, self.sources[name])
        return self._modules[name]

    def resolve(self, reference: str) -> Any:
        place, _, name = reference.rpartition(":")
        if place.endswith(".py"):
            if not hasattr(module := self.file(place), name):
                raise InputError(f"{place} defines no {name!r}.")
            return getattr(module, name)
        _allow_imports_from(Path.cwd())
        try:
            return pkgutil.resolve_name(reference)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"Cannot load {reference} ({type(error).__name__}: {error}). Write package.module:name or FILE.py:name."
            ) from None


def as_member(value: Any, label: str) -> Any:
    """Another library's agent, or an async function, as one of ours. Anything else stays as it is."""
    is_foreign = library_kind(value) or inspect.iscoroutinefunction(value)
    return foreign_agent(value, label.rpartition(":")[2]) if is_foreign else value


def _run(path: str, source: str) -> ModuleType:
    module = ModuleType(f"_scrimmage_user_{digest(path + source)[:8]}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # Dataclasses and pydantic look their module up.
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    _allow_imports_from(Path(path).resolve().parent)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except SyntaxError as error:
        raise InputError(f"{error.filename or path}, line {error.lineno}: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{path}, line {lines[-1] if lines else 1}: {kind}{error}") from None
    return module


def _allow_imports_from(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
