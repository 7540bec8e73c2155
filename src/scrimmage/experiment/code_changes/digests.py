"""A digest of a value together with all the user's code and constants that it reaches."""

import json
import os
import re
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial, partialmethod
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from scrimmage.core.prompt import digest
from scrimmage.experiment.code_changes.bytecode import (
    assignment_of,
    imported_modules,
    is_users,
    library_of,
    read_bytecode,
)
from scrimmage.util.secrets import SHORTEST_PIECE, environment_secrets

MAX_DEPTH = 100

_JSON_TYPES = (str, int, float, bool, type(None), list, tuple, dict)
_VALUES = ("datetime", "decimal", "fractions", "uuid", "operator", "collections", "array", "numpy", "zoneinfo")
"""Libraries whose objects are what they pickle as."""
_TABLES = ("pandas", "polars")
_OPEN = ("scrimmage", "types", "argparse", "string", "textwrap", "configparser", "annotated_types")
"""Libraries whose objects are all their attributes."""
_FRAMEWORKS = ("langgraph", "langchain", "smolagents", "agents")
"""Libraries whose objects are their public attributes. Of any other's, only the plain ones and the functions count."""
_INCIDENTAL = re.compile(r"^_|(^|_)(pid|uuid|at|time|key|token|secret|password|logger|monitor|checkpointer)$|^id$")

_BEFORE_SWEEPS: dict[tuple[int, str], str] = {}
"""By the id and digest that a sweep left a value with, the digest that it had before."""


class CodeDigests:
    """Remembers what it has read, so a value counts as it was when it was first reached.

    `summarise` gives what stands for an object of one of our own classes, or else the object itself.
    """

    def __init__(self, summarise: Callable[[Any], Any]) -> None:
        self.globals: dict[str, str] = {}
        """The digest of each of the user's global variables that was reached, to say which one changed."""
        self._summarise = summarise
        # A project may move, and a key may be renewed.
        self._ignored = [f"{Path.cwd()}{os.sep}", *(s for s in environment_secrets() if len(s) >= SHORTEST_PIECE)]
        self._roots: list[object] = []
        self._known: dict[Hashable, tuple[object, str]] = {}
        """By id. What lies on a cycle depends on where the walk began, so its key also has the root's number."""
        self._earlier: dict[Hashable, tuple[object, str]] = {}
        self._path: dict[int, int] = {}
        self._cycles = 0

    def of(self, value: object) -> str:
        self._roots.append(value)
        return self._digest(value)

    def discount_changes(self) -> None:
        """Let later digests in this process overlook what has changed since these, such as a tool's list of calls."""
        again = CodeDigests(self._summarise)
        again._earlier = self._known
        for root in self._roots:
            again.of(root)

    def _digest(self, value: Any) -> str:
        identity, cycles = id(value), self._cycles
        on_cycle = identity, len(self._roots)
        if identity in self._known:
            return self._known[identity][1]
        if on_cycle in self._known or identity in self._path or len(self._path) > MAX_DEPTH:
            self._cycles += 1
            return self._known.get(on_cycle, (value, f"up {len(self._path) - self._path.get(identity, 0)}"))[1]
        self._path[identity] = len(self._path)
        try:
            found = digest(ascii(self._describe(value)))
        except Exception:  # An object may raise anything when it is looked at.
            found = type(value).__name__
        finally:
            del self._path[identity]
        if (earlier := self._earlier.get(identity) or self._earlier.get(on_cycle)) and earlier[1] != found:
            _BEFORE_SWEEPS[identity, found] = earlier[1]
        found = _BEFORE_SWEEPS.get((identity, found), found)
        self._known[identity if cycles == self._cycles else on_cycle] = value, found
        return found

    def _all(self, *values: Any) -> list[str]:
        return [self._digest(value) for value in values]

    def _describe(self, value: Any) -> object:
        if type(value) in _JSON_TYPES or isinstance(value, PurePath):
            with suppress(TypeError, ValueError, RecursionError):
                text = json.dumps(str(value) if isinstance(value, PurePath) else value)
                for part in self._ignored:
                    text = text.replace(part, "")
                return text
        if (summary := self._summarise(value)) is not value:
            return self._digest(summary)
        return self._code(value) or (self._digest(type(value)), self._content(value), self._attributes(value))

    def _code(self, value: Any) -> object:
        """None for what is not code."""
        match value:
            case FunctionType():
                return self._function(value)
            case MethodType() | BuiltinFunctionType():
                return value.__name__, self._all(getattr(value, "__func__", None), value.__self__)
            case partial() | partialmethod():
                return self._all(value.func, *value.args, dict(sorted(value.keywords.items())))
            case property():
                return self._all(value.fget, value.fset)
            case cached_property():
                return self._all(value.func)
            case CodeType():
                read = read_bytecode(value)
                return read.steps, self._all(*read.constants)
            case ModuleType():
                return self._module(value, None)
            case type():
                return self._class(value)
        return None

    def _function(self, function: FunctionType) -> object:
        code, scope, cells = function.__code__, function.__globals__, []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # It has no value yet.
                cells.append(cell.cell_contents)
        if not is_users(code.co_filename):  # A library's closure holds what it was given, as a decorator's does.
            is_ours = scope.get("__name__", "").startswith("scrimmage.")
            given = [cell for cell in cells if is_ours or callable(cell) or type(cell) in (str, int, float, bool)]
            return code.co_qualname, self._all(*given, vars(function).get("registry"))
        read = read_bytecode(code)
        attributes = None if read.names & {"getattr", "vars"} else read.names
        looked_up = [name for name in scope if not name.startswith("_")] if "globals" in read.names else []
        return (
            self._all(code, function.__defaults__, function.__kwdefaults__, vars(function)),
            [self._used(cell, attributes) for cell in (*cells, *imported_modules(read, scope))],
            [self._global(scope, name, attributes) for name in (*read.globals, *looked_up) if name in scope],
        )

    def _used(self, value: Any, attributes: frozenset[str] | None) -> object:
        return self._module(value, attributes) if isinstance(value, ModuleType) else self._digest(value)

    def _global(self, scope: Mapping[str, Any], name: str, attributes: frozenset[str] | None) -> object:
        value = scope[name]
        if name.startswith("__"):
            return None
        if isinstance(value, ModuleType):
            return self._module(value, attributes)
        written, library = assignment_of(name, scope), library_of(type(value))
        is_plain = isinstance(value, str | int | float | PurePath)
        if written.differs_each_run and (is_plain or library in ("datetime", "uuid", "tempfile")):
            found = digest(written.source)
        elif is_plain or library in ("", "builtins", *_VALUES, *_TABLES, *_OPEN):
            found = self._digest(value)
        else:  # A connection or a random generator does not show what it was made from.
            found = digest(self._digest(value) + written.source)
        if library != "scrimmage" and (id(value), len(self._roots)) not in self._known:
            file = Path(scope.get("__file__") or "").name
            self.globals.setdefault(f"{name} in {file}" if file else name, found)
        return found

    def _module(self, module: ModuleType, attributes: frozenset[str] | None) -> object:
        """Of the user's module, the attributes that the code names. None stands for all."""
        scope = vars(module)
        if id(scope) in self._path or not is_users(scope.get("__file__") or next(iter(scope.get("__path__", ())), "")):
            return module.__name__.rpartition(".")[2]
        self._path[id(scope)] = len(self._path)
        try:
            names = sorted(scope.keys() if attributes is None else scope.keys() & attributes)
            return [(name, self._global(scope, name, attributes)) for name in names if not name.startswith("__")]
        finally:
            del self._path[id(scope)]

    def _class(self, kind: type) -> object:
        if library_of(kind):
            return kind.__qualname__
        machinery = "_" if issubclass(kind, Enum) else ("__", "_abc_")
        members = {
            name: item
            for name, item in vars(kind).items()
            if not name.startswith(machinery) or (isinstance(item, FunctionType) and "__annotate" not in name)
        }
        fields = {
            name: [field.annotation, field.default, field.default_factory, field.alias, field.metadata]
            for name, field in getattr(kind, "__pydantic_fields__", {}).items()
        }
        return self._all(kind.__bases__, members, fields)

    def _content(self, value: Any) -> object:
        library = library_of(type(value))
        match value:
            case Enum():
                return self._all(value.name, value.value)
            case dict() | MappingProxyType():
                return [self._all(*pair) for pair in value.items()], self._all(getattr(value, "default_factory", None))
            case list() | tuple():
                return self._all(*value)
            case set() | frozenset():
                return sorted(self._all(*value))
            case str() | int() | float() | complex() | bytes() | bytearray() | range() | slice():
                return repr(value)
            case re.Pattern():
                return value.pattern, value.flags
        if library in _TABLES and hasattr(value, "to_numpy"):
            labels = (list(getattr(value, name, ())) for name in ("columns", "index"))
            return self._all(*labels, value.to_numpy())
        if library in _VALUES:
            return self._all(*(list(p) if isinstance(p, Iterator) else p for p in value.__reduce_ex__(2)[1:]))
        parts = ("__wrapped__", "__args__", "__metadata__") if library else ()  # Of a decorator, or a type.
        return self._all(*(getattr(value, name, None) for name in parts))

    def _attributes(self, value: Any) -> object:
        library = library_of(type(value))
        is_open = library in ("", *_OPEN)
        if isinstance(value, Enum) or (not is_open and library in (*sys.stdlib_module_names, *_VALUES, *_TABLES)):
            return None
        slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
        held = {name: getattr(value, name, None) for name in slots if not name.startswith("__")}
        held |= getattr(value, "__dict__", {})
        if hasattr(type(value), "__pydantic_fields__"):
            held |= value.__pydantic_private__ or {}
        if library == "smolagents":  # Its decorator keeps the user's function on a class of its own making.
            held["forward"] = getattr(value, "forward", None)
        if not is_open:
            held = {name: item for name, item in held.items() if not _INCIDENTAL.search(name)}
        if not (is_open or library.startswith(_FRAMEWORKS)):
            held = {name: item for name, item in held.items() if isinstance(item, str | int | float | FunctionType)}
            held["base_url"] = str(getattr(value, "base_url", ""))
        return [(name, self._digest(item)) for name, item in sorted(held.items()) if item is not None]
