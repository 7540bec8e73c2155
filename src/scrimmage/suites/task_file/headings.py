"""The headings of a task file, and those that look like a check without being one."""

import re

from scrimmage.tables.columns import Columns, folded

# Scorers and environments read these from `Task.data`, so they stay there. Within a column, the first one filled wins.
ALSO_DATA = {
    "input": [
        *("question", "query", "prompt", "user input", "user message", "user query", "user prompt", "user question"),
        *("input text", "messages", "conversation", "conversations", "message", "request", "problem", "utterance"),
        *("questions", "queries", "prompts"),
    ],
    "expected": [
        *("expected result", "expected results", "expected response", "expected responses", "expected reply"),
        *("expected value", "expected answers", "expected outputs", "expected final answer"),
    ],
    "assertions": [f"expected {number}" for number in range(100)],
    "answer": [
        *("final answer", "correct answer", "gold answer", "golden answer", "reference answer", "ideal answer"),
        *("ground truth", "ground truth answer", "answer", "answers", "target", "targets", "ideal", "gold"),
        *("reference output", "reference", "references"),
    ],
    "forbidden_calls": [
        *("forbidden calls", "forbidden call", "forbidden tools", "forbidden tool", "forbidden tool calls"),
    ],
    "images": ["images", "image", "image url", "image urls", "image path", "image paths", "image file"],
    "split": ["split"],
    "recorded": ["recorded"],
}

COLUMNS = Columns(
    "tasks",
    {
        "id": ["task id"],
        "input": ["inputs"],
        "instruction": ["instructions"],
        "expected": ["expected text", "expected answer", "expected output"],
        "expected_calls": [
            "expected call",
            "expected tool",
            "expected tools",
            "expected tool call",
            "expected tool calls",
            "tool calls",
        ],
        "rubric": ["rubrics"],
        "agent": ["expected agent"],
        "tags": ["tag"],
    },
    required=[("input", "instruction")],
    fallbacks=ALSO_DATA,
)

_CHECK = re.compile(
    r".*(expect|answer|assert|criteri|rubric|forbid|groundtruth|correct|golden|desired|solution).*"
    r"|(must|should|ideal|gold|target|reference|check|grad(e|ing)|required|prohibited|disallowed|banned|not?call).*"
    r"|(outputs?|response|completion|labels?|truth|result|keywords|regex|contains|equals|tools?|calls?)"
)
_PART_OF_QUESTION = ("context", "contexts", "passage", "choices", "options", "system", "systemprompt", "a", "optiona")


def looks_like_a_check(heading: str) -> bool:
    name = folded(heading)
    return bool(_CHECK.fullmatch(name)) and not name.startswith(("checkin", "checkout"))


def looks_like_input(heading: str) -> bool:
    return folded(heading) in _PART_OF_QUESTION
