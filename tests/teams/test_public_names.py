"""A user can do all that the built-in architectures do."""

import ast
import re
import runpy
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from mypy import api as mypy

from scrimmage import teams
from scrimmage.teams import base

PUBLIC = {"scrimmage", "scrimmage.events", "scrimmage.teams", "scrimmage.teams.base"}
FOLDER = Path(teams.__file__).parent
PAGE = Path(__file__).parents[2] / "docs/extending.md"


def private_imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (a.name for a in node.names if a.name.startswith("scrimmage") and a.name not in PUBLIC)
        elif isinstance(node, ast.ImportFrom) and (node.level or node.module.startswith("scrimmage")):
            exported = import_module(node.module).__all__ if node.module in PUBLIC else []
            yield from (alias.name for alias in node.names if alias.name not in exported)


def examples():
    return "\n".join(re.findall(r"^```python\n(.*?)^```", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE))


def test_private_imports_are_found():
    source = "import scrimmage.core.log\nfrom .swarm import a\nfrom scrimmage.teams.base import turns, say"
    assert list(private_imports(source)) == ["scrimmage.core.log", "a", "turns"]


@pytest.mark.parametrize("file", sorted(FOLDER.glob("[!_]*.py")), ids=lambda file: file.stem)
def test_an_architecture_imports_only_public_names(file):
    assert file.stem in teams.__all__
    assert list(private_imports(file.read_text("utf-8"))) == []


def test_a_copy_of_swarm_works_outside_the_package(tmp_path):
    teams.check_architecture(runpy.run_path(shutil.copy(FOLDER / "swarm.py", tmp_path))["swarm"])


def test_the_page_on_extending_names_every_building_block_and_imports_nothing_private():
    assert set(base.__all__) - set(re.findall(r"`(\w+)`", PAGE.read_text("utf-8"))) == set()
    assert list(private_imports(examples())) == []


def test_the_page_on_extending_passes_strict_mypy(tmp_path, monkeypatch):
    monkeypatch.chdir(PAGE.parents[1])  # For the cache that the project's own check has filled.
    (tmp_path / "mine.py").write_text(examples(), "utf-8")
    report, _, status = mypy.run(["--strict", str(tmp_path / "mine.py")])
    assert status == 0, report
