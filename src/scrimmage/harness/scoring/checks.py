"""The checks that a task asks for itself: expected text, expected calls and a rubric."""

import json
import re
import unicodedata
from decimal import Decimal, InvalidOperation
from typing import Any, Literal

import pydantic

from scrimmage.core.addresses import USER
from scrimmage.core.events import Message
from scrimmage.harness.scoring.score import NO_VERDICT, Call, Episode, Score
from scrimmage.harness.task import ExpectedCall

RUBRIC = """\
You grade an assistant's conversation against a rubric. You are sent JSON with the conversation as the user saw it, \
and the tool calls that the assistant made. Judge only what the rubric asks, and give your reason in a sentence or two.

The rubric: {rubric}"""


class Judgement(pydantic.BaseModel):
    reason: str
    verdict: Literal["pass", "fail"]


async def expected_text(episode: Episode) -> Score:
    said = [_folded(reply) for reply in episode.replies]
    missing = [phrase for phrase in episode.task.phrases if not any(_says(text, _folded(phrase)) for text in said)]
    return Score(float(not missing), "missing_text", "\n".join(f"Never said: {phrase}" for phrase in missing))


async def expected_calls(episode: Episode) -> Score:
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
    lines = [f"Never called: {name} {json.dumps(dict(arguments), default=str)}" for name, arguments in missing]
    return Score(float(not missing), "missing_call", "\n".join(lines))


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


def _folded(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", " ".join(plain.split()))


def _says(text: str, phrase: str) -> bool:
    """The phrase is there, and not as part of another number: 12 is in neither 120 nor 12.5, but is in 12.00."""
    before = r"(?<!\d)(?<!\d\.)" if phrase[:1].isdigit() else ""
    after = (r"0*(?!\d)" if re.search(r"\.\d+$", phrase) else r"(?!\d|\.0*[1-9])") if phrase[-1:].isdigit() else ""
    return bool(re.search(before + re.escape(phrase) + after, text))


def _matches(wanted: ExpectedCall, call: Call) -> bool:
    return call.name == wanted.name and all(
        key in call.arguments and _same(v, call.arguments[key]) for key, v in wanted.arguments.items()
    )


def _same(wanted: Any, given: Any) -> bool:
    """A spreadsheet cannot say whether 17 is a number or text, so either will do."""
    if isinstance(wanted, list | tuple) and isinstance(given, list):
        return len(wanted) == len(given) and all(map(_same, wanted, given))
    if isinstance(wanted, dict) and isinstance(given, dict):
        return wanted.keys() == given.keys() and all(_same(value, given[key]) for key, value in wanted.items())
    if isinstance(wanted, str) == isinstance(given, str):
        return bool(wanted == given)
    try:
        return Decimal(str(wanted)) == Decimal(str(given))
    except InvalidOperation:
        return str(wanted).lower() == str(given).lower()
