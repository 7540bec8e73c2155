"""Write, review, run and test. The first two bear the names that the agents' profiles use."""

from typing import Annotated

import pydantic

from scrimmage.core.addresses import name_of
from scrimmage.core.conversation import Context
from scrimmage.core.errors import ToolError
from scrimmage.core.tools.tool import Tool
from scrimmage.harness.scoring.milestones import reach
from scrimmage.suites.multiagentbench.coding.project import SOLUTION, TESTS, Project

MAX_FILE_CHARACTERS = 500_000


async def create_code(context: Context[Project], code: str) -> str:
    """Write the whole of solution.py, in place of what is there.

    Args:
        code: Python source.
    """
    return _write(context, SOLUTION, code)


async def give_advice_and_revise_code(context: Context[Project], advice: str, old: str = "", new: str = "") -> str:
    """Review solution.py, and optionally change it. Read it first.

    Args:
        advice: What is wrong or missing. Teammates see it when they read the code.
        old: Text that stands exactly once in the file. Leave it out to add `new` at the end.
        new: What takes its place.
    """
    code, result = _file(context, SOLUTION), "Your advice is kept with the code."
    if old and code.count(old) != 1:
        raise ToolError(f"`old` stands {code.count(old)} times in {SOLUTION}. Copy a passage that stands once.")
    if old or new:
        result = _write(context, SOLUTION, code.replace(old, new) if old else f"{code.rstrip()}\n{new}")
    context.state.reviews.append(f"{name_of(context.turn.address)}: {advice}")
    return result


async def read_code(context: Context[Project]) -> str:
    """Read the team's files, and the advice given on them."""
    parts = [f"--- {name}\n{text}" for name, text in context.state.files.items()]
    parts += ["--- advice", *context.state.reviews] if context.state.reviews else []
    return "\n".join(parts) or "Nothing has been written yet."


async def run_code(context: Context[Project], typed: Annotated[str, pydantic.Field(max_length=10_000)] = "") -> str:
    """Run solution.py, and get its output.

    Args:
        typed: The lines that a user would type, if it asks for input.
    """
    _file(context, SOLUTION)
    runs, output = await context.state.runner.run(context.state.files, "program", typed)
    _record(context, f"{SOLUTION} runs", runs)
    return f"{'It ran' if runs else 'It failed'}.\n{output}".strip()


async def write_tests(context: Context[Project], code: str) -> str:
    """Write the whole of test_solution.py.

    Args:
        code: Python source that imports `solution` and defines unittest.TestCase classes.
    """
    return _write(context, TESTS, code)


async def run_tests(context: Context[Project]) -> str:
    """Run test_solution.py with unittest."""
    _file(context, TESTS)
    passed, output = await context.state.runner.run(context.state.files, "tests")
    _record(context, "The team's tests pass", passed)
    return f"{'They passed' if passed else 'They failed, or there are none'}.\n{output}".strip()


def _file(context: Context[Project], name: str) -> str:
    if name not in context.state.files:
        raise ToolError(f"there is no {name} yet. Write it with {'write_tests' if name == TESTS else 'create_code'}.")
    return context.state.files[name]


def _write(context: Context[Project], name: str, code: str) -> str:
    if not code.strip() or len(code) > MAX_FILE_CHARACTERS:
        raise ToolError(f"{name} was left as it was. A file takes from 1 to {MAX_FILE_CHARACTERS:,} characters.")
    context.state.files[name] = code
    context.state.authors.append(name_of(context.turn.address))
    _record(context, f"{name} is written", True, shared=False)
    return f"{name} now has {len(code.splitlines())} lines."


def _record(context: Context[Project], milestone: str, holds: bool, *, shared: bool = True) -> None:
    project = context.state
    if holds != (milestone in project.reached):
        project.reached ^= {milestone}
        reach(context.turn, milestone, *(project.authors if shared and holds else ()), undone=not holds)


TOOLS = [Tool(f) for f in (create_code, give_advice_and_revise_code, read_code, run_code, write_tests, run_tests)]
