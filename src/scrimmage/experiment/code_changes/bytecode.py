"""Reading the user's code: what a function does and names, and what its module assigns."""

import ast
import dis
import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

_NOT_USERS = tuple(f"{folder}{os.sep}" for folder in (sysconfig.get_path("stdlib"), Path(__file__).parents[2]))
_DIFFERS_EACH_RUN = re.compile(
    r"\b(time(_ns)?|monotonic|perf_counter|(utc)?now|uuid[14]|mk[ds]temp|(Named)?Temporary\w+|getpid)\("
)


class Bytecode(NamedTuple):
    """Comments, docstrings and line numbers leave no mark on it. Its names include those of the functions inside."""

    steps: str
    constants: tuple[Any, ...]
    globals: tuple[str, ...]
    names: frozenset[str]
    imports: tuple[tuple[str, Any, int], ...]
    """The arguments of `__import__`: the module, the names taken from it, and the level."""


class Assignment(NamedTuple):
    source: str = ""
    differs_each_run: bool = False
    """It comes from the clock, or is a temporary path or a random id."""


def read_bytecode(code: CodeType) -> Bytecode:
    steps: list[object] = [code.co_varnames, code.co_argcount, code.co_kwonlyargcount, code.co_exceptiontable]
    constants: list[Any] = []
    used, names, imports = [], set(code.co_names), []
    for step in dis.get_instructions(code):
        if step.opcode in dis.hasconst or step.opname == "LOAD_SMALL_INT":
            constants.append(code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.arg)
            steps.append("constant")
            continue
        if (step.opname, step.argval) == ("STORE_NAME", "__firstlineno__"):
            constants.pop()
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            used.append(step.argval)
        elif step.opname == "IMPORT_NAME":
            imports.append((step.argval, constants[-1], constants[-2]))
        steps.append((step.opname, step.argval))
    for inner in (read_bytecode(constant) for constant in constants if isinstance(constant, CodeType)):
        used, names, imports = [*used, *inner.globals], names | inner.names, [*imports, *inner.imports]
    return Bytecode(repr(steps), tuple(constants), tuple(dict.fromkeys(used)), frozenset(names), tuple(imports))


def imported_modules(read: Bytecode, scope: dict[str, Any]) -> Iterator[ModuleType]:
    """The user's modules that a function imports when it runs."""
    for name, taken, level in read.imports:
        with suppress(Exception, SystemExit):  # The function will meet the same error, and report it.
            spec = None if level else find_spec(name.partition(".")[0])
            if level or (spec and is_users(spec.origin or next(iter(spec.submodule_search_locations or ()), ""))):
                yield __import__(name, scope, None, taken, level)


def assignment_of(name: str, scope: Mapping[str, Any]) -> Assignment:
    """What a module assigns to the name at its top level."""
    source = "".join(linecache.getlines(str(scope.get("__file__") or "")))
    return _assignments(source).get(name, Assignment())


@lru_cache(maxsize=32)
def _assignments(source: str) -> dict[str, Assignment]:
    found: dict[str, Assignment] = {}
    with suppress(SyntaxError, ValueError):
        for node in ast.parse(source).body:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                text = ast.unparse(node.value)
                parts = [found.get(inner.id) for inner in ast.walk(node.value) if isinstance(inner, ast.Name)]
                passing = [part.source for part in parts if part and part.differs_each_run]
                made = Assignment(" ".join([text, *passing]), bool(passing or _DIFFERS_EACH_RUN.search(text)))
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                found |= {target.id: made for target in targets if isinstance(target, ast.Name)}
    return found


def library_of(kind: type) -> str:
    """The package that a class comes from, or nothing for one of the user's."""
    name = str(kind.__module__)
    package, file = name.partition(".")[0], getattr(sys.modules.get(name), "__file__", None)
    is_own = is_users(file) if file else package not in sys.stdlib_module_names
    return "" if is_own else package.lstrip("_")


def is_users(file: str) -> bool:
    """Whether code from this file is not Python's, an installed package's or ours."""
    if not file or file.startswith("<frozen") or file in ("built-in", "frozen"):
        return False
    return not ("site-packages" in file or "dist-packages" in file or f"{file}{os.sep}".startswith(_NOT_USERS))
