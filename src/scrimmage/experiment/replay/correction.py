"""Asking a judge for the message that an agent should have sent."""

import json
from collections.abc import Sequence
from typing import Any, Literal

import pydantic

from scrimmage.analysis.failures.findings import Correction
from scrimmage.analysis.failures.provenance import unsupported_values
from scrimmage.analysis.failures.trace import PromptOf, Trace
from scrimmage.core.events import Event, Message
from scrimmage.core.messages import ToolCall, encodable
from scrimmage.harness.scoring.evidence import quoted, transcript
from scrimmage.harness.scoring.judge import Judge

# It is not told what was expected: with the answer in hand, it could rescue a task that no agent could pass.
QUESTION = """\
This is the log of a team of agents that failed its task ({reason}). Each step starts with its number in brackets.
Of the steps {steps}, choose the first at which an agent made the mistake that decided the outcome.
Write what that agent should have sent there: its text, its tool calls, or both. Use only the tools that it had, \
and only what it had been told by then."""


class ProposedCall(pydantic.BaseModel):
    name: str
    arguments: pydantic.Json[dict[str, Any]] | dict[str, Any]


async def propose(judge: Judge, trace: Trace, steps: Sequence[int], reason: str) -> Correction | None:
    """A replacement for the reply at one of the steps. None when the judge's answer cannot be read, or is empty."""
    one_of: Any = Literal
    shape = pydantic.create_model(
        "Correction", reason=str, step=one_of[tuple(steps)], text=str, calls=(list[ProposedCall], [])
    )
    senders = dict.fromkeys(trace.events[step].sender for step in steps)
    told = [f"What {sender} was told, and its tools: {quoted(trace.instructions(sender))}" for sender in senders]
    evidence = "\n".join([*told, transcript(trace.events, range(len(trace.events)))])
    found: Any = await judge.verdict(shape, QUESTION.format(reason=reason, steps=list(steps)), evidence)
    if found is None or not (found.text.strip() or found.calls):
        return None
    calls = [(call.name, call.arguments) for call in found.calls]
    return Correction(found.step, encodable(found.reason), encodable(found.text), calls)


def ids_out_of_reach(correction: Correction, events: Sequence[Event], prompt_of: PromptOf) -> list[str]:
    """The ids in a correction that its agent had not received by then, and so could not have written."""
    calls = tuple(ToolCall("", name, json.dumps(arguments)) for name, arguments in correction.calls)
    message = Message(sender=events[correction.step].sender, audience=(), text=correction.text, calls=calls)
    found = unsupported_values(Trace([*events[: correction.step], message], prompt_of))
    return [each.value for each in found if each.step == correction.step and each.is_id]
