"""A judge that reads a log one step at a time, and blames the first step that it finds decisive."""

from collections.abc import Sequence
from typing import Any

import pydantic

from scrimmage.analysis.coordination.failure_modes import NO_FAULT, outcome_of, task_lines
from scrimmage.analysis.coordination.transcript import Transcript
from scrimmage.analysis.failures.trace import Trace
from scrimmage.core.events import Event
from scrimmage.harness.scoring.evidence import transcript
from scrimmage.harness.scoring.judge import Judge

STEP_BY_STEP = " step by step"
"""Follows the model's name, to tell its verdicts from those on a whole log."""
CONTEXT = 40_000
"""How many characters of earlier steps are shown. Without a bound, the cost would grow as the square of the log."""
QUESTION = """\
This is the beginning of the log of a team of agents that {outcome}. Each step starts with its number in brackets.
Judge the last step alone. It is decisive if it holds a mistake that, left uncorrected, makes the team fail. A step \
that is merely slow, unfinished or an honest try is not."""


class StepVerdict(pydantic.BaseModel):
    reason: str
    decisive: bool


def agent_steps(events: Sequence[Event]) -> list[tuple[int, str]]:
    """The steps that can be blamed, each with its agent: those in which one wrote or called something."""
    return [(step, message.agent) for step, message in Trace(events).messages if message.text or message.calls]


async def judge_steps(judge: Judge, score: float | None, events: Sequence[Event]) -> dict[str, Any] | None:
    """As `judge_episode`, with no failure modes. A reply that cannot be read might have been a yes, so it ends all."""
    log, question = Transcript(events), QUESTION.format(outcome=outcome_of(score))
    lines = [transcript(events, range(step, step + 1)) for step in range(len(events))]
    opening = log.user[0][0] if log.user else None
    for step, agent in agent_steps(events):
        evidence = [*task_lines(log), *_earlier(lines[:step], opening), "The last step:", lines[step]]
        verdict = await judge.verdict(StepVerdict, question, "\n".join(filter(None, evidence)))
        if verdict is None:
            return None
        if verdict.decisive:
            return NO_FAULT | {"reason": verdict.reason, "agent": agent, "step": step}
    return NO_FAULT


def _earlier(lines: list[str], opening: int | None) -> list[str]:
    """The latest that fit, and always the user's first message."""
    start, room = len(lines), CONTEXT
    while start and len(lines[start - 1]) <= room:
        start -= 1
        room -= len(lines[start])
    if not start:
        return lines
    first = [lines[opening]] if opening is not None and opening < start else []
    return [*first, f"(Other steps before {start} are left out.)", *lines[start:]]
