"""The suite `mab-coding`."""

import ast
import re
from typing import Annotated

import pydantic

from scrimmage.core.limits import Limits
from scrimmage.harness.scoring.coordination import coordination
from scrimmage.harness.scoring.evidence import quoted
from scrimmage.harness.scoring.judge import Rating
from scrimmage.harness.scoring.score import NO_VERDICT, Episode, Score
from scrimmage.harness.stop_condition import StopCondition
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.sandbox.isolation import choose
from scrimmage.sandbox.settings import Isolation, Sandbox
from scrimmage.suites.multiagentbench.coding.project import SOLUTION, CodeRunner, Project
from scrimmage.suites.multiagentbench.coding.tools import TOOLS
from scrimmage.suites.multiagentbench.ratings import rated
from scrimmage.suites.multiagentbench.tasks import TEAMS, lineup, rows

HOW = """\
The team shares one solution.py, which the tools write, read, run and test. Whoever holds several developers' roles \
may use the tools of them all. `python solution.py` must run without an error, on the standard library alone and with \
no network or display."""
REVIEW = """\
You review a Python program against its specification. Rate it from 1 (poor) through 3 (adequate) to 5 (flawless):
- instruction_following: every requirement is really implemented. A stub or a comment implements nothing.
- executability: as far as reading shows, every part would run without an error.
- consistency: its names, data and logic agree with each other throughout.
- quality: it is clear, well divided, efficient, and handles bad input.
Give your reason in a few sentences."""
ESSENTIAL = ("instruction_following",)
_FENCED = re.compile(r"^```(?:python|py)[ \t]*\r?\n(.*?)^```", re.DOTALL | re.MULTILINE)


class CodeReview(pydantic.BaseModel):
    reason: str
    instruction_following: Rating
    executability: Rating
    consistency: Rating
    quality: Rating


def coding(seconds: Annotated[float, pydantic.Field(ge=1, le=600)] = 10, isolation: Isolation = "auto") -> Suite:
    """`seconds` is how long one run of the code may take."""
    choose(isolation)
    runner = CodeRunner(Sandbox(isolation, output_characters=4000), seconds)
    by_id = {row.id: row for row in rows("coding")}

    async def program(episode: Episode) -> Score:
        return await _score(episode, runner)

    return Suite(
        name="mab-coding",
        tasks=[Task(row.id, f"{row.content}\n\n{HOW}", data=row.content) for row in by_id.values()],
        lineup=lambda task: lineup(by_id[int(task.id)], lambda _: TOOLS),
        environment=lambda task: Project(runner),
        snapshot=lambda project: {"files": project.files, "reviews": project.reviews},
        stop_condition=StopCondition,  # With one, agents take turns at the shared files.
        scorers=[program],
        scoring_version=2,
        metrics=[coordination()],
        teams=TEAMS,
        limits=Limits(model_calls=300),
    )


async def _score(episode: Episode, runner: CodeRunner) -> Score:
    answered = [block for reply in episode.replies[-1:] for block in _FENCED.findall(reply)]
    code = episode.final_state["files"].get(SOLUTION) or max(answered, key=len, default="")
    if _is_empty(code):
        lowest = rated({aspect: 1 for aspect in CodeReview.model_fields if aspect != "reason"}, "")
        return Score(0.0, "no_solution", f"The team wrote no code in {SOLUTION}.", {"runs": 0, **lowest.metrics})
    runs, output = await episode.kept("run", lambda: runner.run({SOLUTION: code}, "program"))
    evidence = f"The specification: {quoted(episode.task.data)}\n\nThe program, from here to the end:\n{code}"
    review = await episode.judge.verdict(CodeReview, REVIEW, evidence)
    judged = rated(review.model_dump(exclude={"reason"}), review.reason, ESSENTIAL) if review else NO_VERDICT
    score = judged if runs else Score(0.0, "does_not_run", output[-1000:])
    return score._replace(metrics={"runs": float(runs), **judged.metrics})


def _is_empty(code: str) -> bool:
    """Nothing but comments, docstrings, `pass` and `...`. It would end without an error, and has not run anything."""
    try:
        body = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # Running it gives the message.
        return not code.strip()
    return all(isinstance(s, ast.Pass) or (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant)) for s in body)
