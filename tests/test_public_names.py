"""Every name in a module that has an API page is described in the source."""

import ast
import inspect
import re
from dataclasses import dataclass
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pytest

PAGES = sorted((Path(__file__).parents[1] / "docs/api").glob("*.md"))
MODULES = [
    module for page in PAGES for module in re.findall(r"^::: ([a-z_.]+)$", page.read_text("utf-8"), re.MULTILINE)
]


def own_docstring(module, name):
    """Read from the source, since `__doc__` may be inherited, or made up by a dataclass or a named tuple."""
    value = getattr(module, name)
    if inspect.ismodule(value):
        return value.__doc__
    body = ast.parse(inspect.getsource(module)).body
    for node in (node for statement in body for node in ast.walk(statement) if isinstance(node, ast.ImportFrom)):
        for alias in node.names:
            if (alias.asname or alias.name) == name:
                return own_docstring(import_module(node.module), alias.name)
    # The last definition counts, as those before it are overloads.
    for node, following in reversed(list(pairwise([*body, None]))):
        match node, following:
            case ((ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef()), _) if node.name == name:
                return ast.get_docstring(node)
            case (
                ast.Assign(targets=[ast.Name(target)]) | ast.AnnAssign(target=ast.Name(target)),
                ast.Expr(ast.Constant(str(text))),
            ) if target == name:
                return text
    return None


@pytest.mark.parametrize("module", MODULES)
def test_every_public_name_has_a_docstring_of_its_own(module):
    public = import_module(module)
    assert public.__all__
    assert [name for name in public.__all__ if not own_docstring(public, name)] == []


@dataclass
class Described:
    """A point."""


@dataclass
class BareDataclass:
    x: int


class BareTuple(NamedTuple):
    x: int


class BareSubclass(Described):
    pass


DescribedAlias = int | str
"""A key."""
BareAlias = int | None


def test_an_automatic_or_inherited_docstring_does_not_count(request):
    names = ["Described", "DescribedAlias", "BareDataclass", "BareTuple", "BareSubclass", "BareAlias"]
    assert [own_docstring(request.module, name) for name in names] == ["A point.", "A key.", None, None, None, None]
