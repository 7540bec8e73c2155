"""A judge names MAST's failure modes in an episode (Cemri et al., 2025), and the agent and step to blame."""

from collections.abc import Sequence
from typing import Any, Literal

import pydantic

from scrimmage.analysis.coordination.transcript import Transcript
from scrimmage.core.events import Event
from scrimmage.harness.scoring.evidence import quoted, transcript
from scrimmage.harness.scoring.judge import Judge

MODES = {
    "ignored_task": "broke a requirement of the task",
    "left_role": "stepped out of its role",
    "step_repetition": "did again what was already done",
    "lost_history": "forgot what had been said",
    "did_not_stop": "went on when it should have stopped",
    "restarted": "began the conversation anew for no reason",
    "did_not_ask": "guessed where it should have asked",
    "derailed": "drifted away from the task",
    "withheld": "kept back what a colleague needed",
    "ignored_colleague": "passed over a colleague's input",
    "acted_against_reasoning": "did other than it had reasoned",
    "stopped_early": "ended with the task unfinished",
    "checked_too_little": "left a result unchecked",
    "checked_wrongly": "checked a result, and got the check wrong",
}
QUESTION = """\
This is the log of a team of agents that {outcome}. Each step starts with its number in brackets.
List the failures that the log shows, if any, each with its step and one of these modes:
{modes}
Then name the agent and the step of the first mistake that decided the outcome, or null for both if there was none."""
NO_FAULT: dict[str, Any] = {"failures": [], "reason": "", "agent": None, "step": None}


async def judge_episode(judge: Judge, score: float | None, events: Sequence[Event]) -> dict[str, Any] | None:
    """The data of the note that `judged_flags` reads. None when the judge's reply cannot be read."""
    log = Transcript(events)
    if not log.agents:
        return NO_FAULT
    modes = "\n".join(f"- {mode}: it {text}" for mode, text in MODES.items())
    evidence = "\n".join([*task_lines(log), transcript(events, range(len(events)))])
    verdict = await judge.verdict(_shape(log), QUESTION.format(outcome=outcome_of(score), modes=modes), evidence)
    return None if verdict is None else verdict.model_dump()


def outcome_of(score: float | None) -> str:
    return "was given a task" if score is None else f"scored {score:g} out of 1 on its task"


def task_lines(log: Transcript) -> list[str]:
    return [f"The task: {quoted(data.get('text'))}" for _, data in log.notes("question")]


def _shape(log: Transcript) -> type[pydantic.BaseModel]:
    """A verdict that names an agent or a step which the log lacks is no verdict."""
    one_of: Any = Literal
    step = pydantic.Field(ge=0, lt=len(log.events))
    failure: Any = pydantic.create_model("Failure", reason=str, mode=one_of[tuple(MODES)], step=(int, step))
    agents = one_of[tuple(log.agents)]
    failures = list[failure], pydantic.Field(max_length=len(MODES))
    return pydantic.create_model(
        "Verdict", failures=failures, reason=str, agent=(agents | None, ...), step=(int | None, step)
    )
