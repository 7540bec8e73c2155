"""An expected text, which may start with a kind of assertion as promptfoo writes it, such as `regex:`."""

import csv
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

REGEX_SECONDS = 5
KINDS = (
    *("contains", "contains-any", "contains-all", "icontains", "icontains-any", "icontains-all"),
    *("equals", "starts-with", "regex", "says", "says-any"),
)
_KIND = re.compile(rf"\s*(not-)?({'|'.join(KINDS)})\s*:\s*(.*?)\s*", re.IGNORECASE | re.DOTALL)
# In lower case alone, since "Python: 3.11" is an answer.
_UNSUPPORTED = re.compile(
    r"(not-)?((is|contains)-(json|xml|sql|html|refusal|valid-[\w-]+)(:|$)|file://|(javascript|fn|eval|python|similar"
    r"|levenshtein|rouge-n|bleu|factuality|llm-rubric|g-eval|model-graded-[\w-]+|answer-relevance|context-(recall"
    r"|relevance|faithfulness)|classifier|moderation|webhook|perplexity)(\([\d.]+\))?:|(cost|latency)\([\d.]+\))"
)


@dataclass(frozen=True)
class Assertion:
    kind: str
    values: tuple[str, ...]
    negated: bool = False

    @classmethod
    def of(cls, text: str) -> Self:
        """Raises ValueError, with a message that says what to write instead."""
        if not (found := _KIND.fullmatch(text)):
            if other := _UNSUPPORTED.match(text):
                raise ValueError(
                    f"{other[0]!r} is not an assertion that can be checked. Use contains:, equals: or regex:, a "
                    "rubric or a scorer. If it is the answer itself, put says: before it."
                )
            return cls("says", (text,))
        kind, values = found[2].lower(), [found[3]]
        if kind.endswith(("-any", "-all")):
            values = next(csv.reader([found[3].replace("\n", ",")], skipinitialspace=True), [])
        if not (values := [value.strip() for value in values if value.strip()]):
            raise ValueError(f"nothing follows {kind}:. Add what the reply is checked against.")
        if kind == "regex":
            _pattern(values[0])
        return cls(kind, tuple(values), bool(found[1]))

    def holds(self, replies: Sequence[str]) -> bool:
        """One reply is enough, and a negated assertion holds only if no reply goes against it."""
        found = (any(self._is_in(reply, value) for reply in replies) for value in self.values)
        return (all(found) if self.kind.endswith("-all") else any(found)) != self.negated

    def ambiguous_number(self, replies: Sequence[str]) -> str:
        """For one that does not hold: a number such as 1.234, if its other reading would have met it."""
        from scrimmage.harness.answers.phrases import ambiguous_number

        sought = self.values if self.kind.startswith("says") and not self.negated else ()
        return next(filter(None, (ambiguous_number(reply, value) for reply in replies for value in sought)), "")

    def _is_in(self, reply: str, value: str) -> bool:
        match self.kind.removesuffix("-any").removesuffix("-all"):
            case "contains":
                return value in reply
            case "icontains":
                return value.casefold() in reply.casefold()
            case "starts-with":
                return reply.lstrip().startswith(value)
            case "equals":
                return reply.strip() == value or _same_json(reply, value)
            case "regex":
                try:
                    return bool(_pattern(value).search(reply.strip(), timeout=REGEX_SECONDS))
                except TimeoutError:
                    raise ValueError(f"regex: {value} ran for over {REGEX_SECONDS} seconds. Simplify it.") from None
        from scrimmage.harness.answers.phrases import says  # Its patterns take a while to compile.

        return says(reply, value)


def passing_reply(expected: Sequence[str]) -> str | None:
    """A reply that meets all the expected texts, if their own words make one. Those of a pattern seldom do."""
    assertions = sorted(map(Assertion.of, expected), key=lambda each: each.kind != "starts-with")
    whole = [each for each in assertions if each.kind == "equals" and not each.negated]
    reply = "\n".join(value for each in whole or assertions if not each.negated for value in each.values)
    return reply if all(each.holds([reply]) for each in assertions if each.kind == "regex") else None


def _pattern(text: str) -> Any:
    import regex

    try:
        return regex.compile(text)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"regex: {text:.60} is not a valid pattern ({error}). Correct it.") from None


def _same_json(reply: str, value: str) -> bool:
    try:
        return value[0] in "[{" and json.loads(reply) == json.loads(value)
    except (ValueError, RecursionError):
        return False
