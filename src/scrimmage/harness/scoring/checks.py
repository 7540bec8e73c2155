"""The checks that a task asks for itself: expected text, expected and forbidden calls, and a rubric."""

import json
from decimal import Decimal, InvalidOperation
from typing import Any, Literal

import pydantic

from scrimmage.core.addresses import USER
from scrimmage.core.events import Message, NoteKind
from scrimmage.harness.answers.assertions import Assertion
from scrimmage.harness.scoring.score import NO_VERDICT, Call, Episode, Score
from scrimmage.harness.task import ExpectedCall

WRITING_TOOLS = NoteKind[list[str]]("writing_tools")
"""The kind of note that names the tools which are marked as writing."""
RULE_REASONS = ("missing_call", "forbidden_call", "unexpected_write", "missing_text", "ambiguous_number")

RUBRIC = """\
You grade an assistant's conversation against a rubric. You are sent JSON with the conversation as the user saw it, \
and the tool calls that the assistant made. Judge only what the rubric asks, and give your reason in a sentence or two.

The rubric: {rubric}"""


class Judgement(pydantic.BaseModel):
    reason: str
    verdict: Literal["pass", "fail"]


async def task_rules(episode: Episode) -> Score:
    """All the checks that need nothing but the log. The first to fail gives the reason."""
    for check in (expected_calls, forbidden_calls, unexpected_writes, expected_text):
        if not (found := await check(episode)).value:
            return found
    return Score(1.0)


async def expected_text(episode: Episode) -> Score:
    reason, lines = "missing_text", []
    for phrase in episode.task.phrases:
        if (assertion := Assertion.of(phrase)).holds(episode.replies):
            continue
        lines.append(f"Never said: {phrase}" if assertion.values == (phrase,) else f"Not met: {phrase}")
        if number := assertion.ambiguous_number(episode.replies):
            reason = "ambiguous_number"
            lines.append(f"It depends on whether {number} has thousands or decimals. To take both, use says-any:.")
    return Score(float(not lines), reason, "\n".join(lines))


async def expected_calls(episode: Episode) -> Score:
    missing, _ = _paired(episode)
    lines = []
    for wanted in missing:
        failed = next((call for call in episode.calls if call.failed and _matches(wanted, call)), None)
        what = _written(wanted)
        lines.append(f"Called, but it failed: {what}. {failed.result:.200}" if failed else f"Never called: {what}")
    return Score(float(not missing), "missing_call", "\n".join(lines))


async def forbidden_calls(episode: Episode) -> Score:
    tried = [call for call in episode.calls if any(_matches(each, call) for each in episode.task.forbidden)]
    return Score(float(not tried), "forbidden_call", "\n".join(f"Forbidden: {_written(call)}" for call in tried))


async def unexpected_writes(episode: Episode) -> Score:
    """Each write needs an expected call of its own. A failed try counts only if its tool was not expected at all."""
    writing = {name for names in WRITING_TOOLS.read(episode.events)[-1:] for name in names}
    expected = {call.name for call in episode.task.calls}
    # What the recorded conversation tried in vain may be tried again.
    refused = [ExpectedCall(step.tool, step.fixed_arguments) for step in episode.task.steps if step.failed]
    failed = (call for call in episode.calls if call.failed and call.name not in expected)
    tried = [call for call in failed if not any(_matches(each, call) for each in refused)]
    extra = [call for call in (*_paired(episode)[1], *tried) if call.name in writing] if writing else []
    return Score(float(not extra), "unexpected_write", "\n".join(f"Not expected: {_written(call)}" for call in extra))


def _paired(episode: Episode) -> tuple[list[ExpectedCall], list[Call]]:
    """The expected calls that were not made, and the successful calls that were not expected."""
    wanted, made = episode.task.calls, [call for call in episode.calls if not call.failed]
    owners: dict[int, int] = {}

    def place(index: int, tried: set[int]) -> bool:
        """Give an expected call a real one of its own, moving earlier ones over where they have another."""
        for position, call in enumerate(made):
            if position not in tried and _matches(wanted[index], call):
                tried.add(position)
                if position not in owners or place(owners[position], tried):
                    owners[position] = index
                    return True
        return False

    missing = [call for index, call in enumerate(wanted) if not place(index, set())]
    return missing, [call for position, call in enumerate(made) if position not in owners]


async def rubric(episode: Episode) -> Score:
    spoken = [e for e in episode.events if isinstance(e, Message) and (e.sender == USER or e.to_user)]
    evidence = {
        "conversation": [{"user" if m.sender == USER else "assistant": m.text} for m in spoken],
        # Without the agents' names, so that the judge cannot tell one architecture from another.
        "tool_calls": [{"name": c.name, "arguments": c.arguments, "result": c.result} for c in episode.calls],
    }
    question = RUBRIC.format(rubric=episode.task.rubric)
    found = await episode.judge.verdict(Judgement, question, json.dumps(evidence, ensure_ascii=False))
    return Score(float(found.verdict == "pass"), "rubric", found.reason) if found else NO_VERDICT


def _written(call: Call | ExpectedCall) -> str:
    return f"{call.name} {json.dumps(dict(call.arguments), default=str)}"


def _matches(wanted: ExpectedCall, call: Call) -> bool:
    return call.name == wanted.name and all(
        key in call.arguments and same_value(v, call.arguments[key]) for key, v in wanted.arguments.items()
    )


def same_value(wanted: Any, given: Any) -> bool:
    """A spreadsheet cannot say whether 17 is a number or text, so either will do."""
    if isinstance(wanted, list | tuple) and isinstance(given, list):
        return len(wanted) == len(given) and all(map(same_value, wanted, given))
    if isinstance(wanted, dict) and isinstance(given, dict):
        return wanted.keys() == given.keys() and all(same_value(value, given[key]) for key, value in wanted.items())
    if isinstance(wanted, str) == isinstance(given, str):
        return bool(wanted == given)
    try:
        return Decimal(str(wanted)) == Decimal(str(given))
    except InvalidOperation:
        return str(wanted).lower() == str(given).lower()
