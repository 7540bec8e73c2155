"""Writing a diagnosis, and the calls and values in it, within limits of length."""

import json

from scrimmage.analysis.failures.causes import Cause
from scrimmage.analysis.failures.trace import ToolUse
from scrimmage.harness.record import Diagnosis
from scrimmage.harness.task import ExpectedCall
from scrimmage.harness.wording import brief


def diagnosis_of(cause: Cause, subject: str, text: str, agent: str | None = None, step: int | None = None) -> Diagnosis:
    return Diagnosis(cause, brief(subject, 120), brief(text, 400), agent, step)


def at_call(use: ToolUse, cause: Cause, subject: str, text: str) -> Diagnosis:
    return diagnosis_of(cause, subject, f"{use.agent} {text}", use.agent, use.step)


def written_call(call: ExpectedCall | ToolUse) -> str:
    return brief(f"{call.name} {brief_json(dict(call.arguments))}" if call.arguments else call.name, 150)


def brief_json(value: object) -> str:
    return brief(json.dumps(value, ensure_ascii=False, default=str), 150)
