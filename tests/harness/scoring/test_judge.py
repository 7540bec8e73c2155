import re

import pydantic
import pytest

from scrimmage import ScriptedModel
from scrimmage.core.errors import AgentError, ProviderError
from scrimmage.harness.scoring.judge import Judge, Rating


class Mark(pydantic.BaseModel):
    reason: str
    mark: Rating


GOOD = '{"reason": "Fine.", "mark": 4}'


@pytest.mark.parametrize(
    ("replies", "mark"),
    [
        ([GOOD], 4),
        ([f"```json\n{GOOD}\n```"], 4),
        ([f"Here is my verdict: {GOOD} I hope that helps."], 4),
        (["", GOOD], 4),
        (['{"reason": "Superb.", "mark": 6}', '{"mark": 3}'], None),
        (['{"reason": "Yes.", "mark": true}', "4"], None),
    ],
)
async def test_a_verdict_is_asked_for_twice_and_never_guessed(replies, mark):
    model = ScriptedModel(replies)
    judge = Judge(model)
    found = await judge.verdict(Mark, "How {good}?", "Work.")
    assert (found and found.mark, judge.unreadable, model.unused) == (mark, int(mark is None), [])


def reader(context):
    """Notes down the clues of a part, and marks by how many it is finally shown."""

    def reply(request):
        text = request.messages[0].text
        if len(text) > context:
            return AgentError("context_overflow", "Too long.")
        clues = re.findall(r"clue\d", text)
        return f'{{"reason": "", "mark": {len(clues)}}}' if request.prompt.output_schema else f"Saw {clues}."

    return ScriptedModel(reply)


@pytest.mark.parametrize("context", [10**6, 20_000])
async def test_long_evidence_is_read_whole_in_parts_that_fit(context):
    evidence = "".join(f"clue{number}\n" + "filler\n" * 12_000 for number in range(3)) + "clue3"
    model = reader(context)
    assert (await Judge(model).verdict(Mark, "How many clues?", evidence)).mark == 4
    parts = [r.messages[0].text for r in model.requests[:-1] if len(r.messages[0].text) <= context]
    assert "".join(part.partition("\n\n")[2] for part in parts) == evidence


@pytest.mark.parametrize("note", [lambda _: "", lambda request: request.messages[0].text])
async def test_notes_that_are_empty_or_no_shorter_give_no_verdict(note):
    assert await Judge(ScriptedModel(note)).verdict(Mark, "How good?", "word " * 50_000) is None


async def test_a_context_too_small_for_any_part_is_the_providers_failure():
    with pytest.raises(ProviderError, match="Too long"):
        await Judge(reader(100)).verdict(Mark, "How good?", "word " * 5000)
