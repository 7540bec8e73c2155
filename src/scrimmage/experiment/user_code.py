"""Loading the user's Python: a file, a module, `FILE.py:name`, or `package.module:name`."""

import inspect
import linecache
import pkgutil
import re
import sys
import tokenize
import traceback
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from scrimmage.core.model import Model
from scrimmage.core.prompt import digest
from scrimmage.models.registry import get_model
from scrimmage.toolkit.foreign.member import foreign_agent, library_kind
from scrimmage.util.errors import InputError

_DOTTED = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)+(:[\w.]+)?")


class UserCode:
    """Keeps the text of each file it runs, so that a worker on another machine can run the same."""

    def __init__(self, sources: dict[str, str] | None = None) -> None:
        self.sources = sources or {}
        self._modules: dict[str, ModuleType] = {}
        self._resolved: list[tuple[object, str]] = []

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
        """The module that a file's path or a dotted name stands for, or what follows the colon in it."""
        place, _, name = reference.rpartition(":")
        if reference.endswith(".py") or Path(reference).is_file():
            return self.file(reference)
        if place.endswith(".py"):
            if not hasattr(module := self.file(place), name):
                raise InputError(f"{place} defines no {name!r}.")
            return getattr(module, name)
        allow_imports_from(Path.cwd())
        try:
            return pkgutil.resolve_name(reference)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"Cannot load {reference} ({type(error).__name__}: {error}). Write package.module:name or FILE.py:name."
            ) from None

    def module_of(self, reference: str) -> ModuleType | None:
        """The module that a reference stands for, or that holds what it names."""
        while not isinstance(found := self.resolve(reference), ModuleType):
            if not (reference := reference.rpartition(":" if ":" in reference else ".")[0]):
                return None
        return found

    def reference_to(self, model: object) -> str | None:
        """The reference by which `model` loaded it, if it did."""
        return next((reference for found, reference in self._resolved if found is model), None)

    def model(self, model: Model | str | Mapping[str, Any], /, **settings: Any) -> Model:
        """As `get_model`, and also a `Model` in the user's code, or a table of a `name` and settings."""
        if isinstance(model, Mapping):
            if "name" not in model:
                raise InputError(
                    'A table for a model needs its name, as in {name = "openai:gpt-6.2-sol", timeout = 60}'
                )
            return self.model(model["name"], **{k: v for k, v in model.items() if k != "name"} | settings)
        if "model" in settings:
            raise InputError("model is not a setting of a model. Name it with --model.")
        if isinstance(model, str) and model.endswith(".py") and ":" not in model:
            raise InputError(f"Say which model in {model} to use. Write it like {model}:model")
        if not (isinstance(model, str) and ":" in model and is_reference(model)):
            return get_model(model, **settings)
        found = self.resolve(model)
        if not isinstance(found, Model):
            raise InputError(f"{model} is {found!r:.80}, not a Model. Name an instance, as in: model = MyModel()")
        self._resolved.append((found, model))
        return get_model(found, **settings)


def is_reference(name: object) -> bool:
    """Whether it is `FILE.py:name`, `package.module.name` or `package.module:name`, which run code when loaded."""
    return isinstance(name, str) and (name.rpartition(":")[0].endswith(".py") or bool(_DOTTED.fullmatch(name)))


def as_member(value: Any, label: str) -> Any:
    """Another library's agent, or an async function, as one of ours. Anything else stays as it is."""
    is_foreign = library_kind(value) or inspect.iscoroutinefunction(value)
    return foreign_agent(value, label.rpartition(":")[2]) if is_foreign else value


def _run(path: str, source: str) -> ModuleType:
    module = ModuleType(f"_scrimmage_user_{digest(path + source)[:8]}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # Dataclasses and pydantic look their module up.
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    try:
        module.__package__ = _package_at(Path(path).resolve().parent)
        exec(compile(source, path, "exec"), vars(module))
    except SyntaxError as error:
        raise InputError(f"{error.filename or path}, line {error.lineno}: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{path}, line {lines[-1] if lines else 1}: {kind}{error}") from None
    return module


def _package_at(folder: Path) -> str:
    """The package that relative imports in this folder start from. The folder's own modules become importable too."""
    top = folder
    while top != top.parent and (top.parent / "__init__.py").is_file():
        top = top.parent
    init, name = top / "__init__.py", top.name
    if init.is_file() or top.parent == Path.cwd():
        allow_imports_from(top.parent)
    allow_imports_from(folder)
    found = find_spec(name) if name.isidentifier() and name != "__main__" else None
    if not (found and str(top) in (found.submodule_search_locations or ())):
        name = f"_scrimmage_package_{digest(str(top))[:8]}"  # Its own name is taken, or cannot be imported.
        if name not in sys.modules:
            spec = spec_from_file_location(name, init) if init.is_file() else ModuleSpec(name, None)
            assert spec
            spec.submodule_search_locations = [str(top)]
            sys.modules[name] = package = module_from_spec(spec)
            if spec.loader:
                spec.loader.exec_module(package)
    return ".".join([name, *folder.relative_to(top).parts])


def allow_imports_from(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
