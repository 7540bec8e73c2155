"""The part of the reward that a model decides, asked in tau2-bench's own prompts."""

import re
from collections.abc import Mapping, Sequence

import pydantic

from scrimmage.harness.scoring.judge import Judge
from scrimmage.harness.scoring.score import NO_VERDICT, Score
from scrimmage.importers.tau_results import TauMessage

UNMET = "assertion_unmet"


class _Graded(pydantic.BaseModel):
    met: bool = pydantic.Field(alias="metExpectation")
    outcome: object = pydantic.Field("", alias="expectedOutcome")
    reasoning: object = ""


class _Grades(pydantic.BaseModel):
    results: list[_Graded] = pydantic.Field(min_length=1)
    """Upstream passes an answer without any."""


async def judge_assertions(
    judge: Judge, prompts: Mapping[str, str], assertions: Sequence[str], messages: Sequence[TauMessage]
) -> Score:
    lines = (f"{m.role}: {m.content or None if m.calls else m.content}" for m in messages)
    values = {"{conversation}": "\n".join(lines), "{assertions}": str(list(assertions))}
    # In one pass, since the conversation may itself hold a placeholder.
    question = re.sub("|".join(map(re.escape, values)), lambda found: values[found[0]], prompts["judge_user"])
    grades = await judge.ask_once(_Grades, prompts["judge_system"], question)
    if grades is None:
        return NO_VERDICT
    unmet = [f"Not met: {grade.outcome} {grade.reasoning}".strip() for grade in grades.results if not grade.met]
    return Score(float(not unmet), UNMET, "\n".join(unmet))
