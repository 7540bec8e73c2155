"""Which causes an answer names. Read by rule, so that the score needs no judge."""

import re

# The tasks' text offers the last three too. They are never right.
SPELLINGS = {
    "INSERT_LARGE_DATA": "insert large data",
    "LOCK_CONTENTION": "lock contention",
    "VACUUM": "vacuum",
    "REDUNDANT_INDEX": "redundant index(?:es)?",
    "FETCH_LARGE_DATA": "fetch large data",
    "MISSING_INDEXES": "missing index(?:es)?",
    "POOR_JOIN_PERFORMANCE": "poor join performance",
    "CPU_CONTENTION": "cpu contention",
}
MAX_CHARACTERS = 50_000
"""Of a longer answer, only the end is read."""

_ANY = "|".join(SPELLINGS.values()).replace(" ", "[ _-]")
_LABEL = re.compile(rf"\b(?:{_ANY})\b")
_SERIES = re.compile(rf"{_LABEL.pattern}(?:(?:[ ,/&]|\b(?:and|n?or)\b)+{_LABEL.pattern})*")
_HEADING = re.compile(r"\b(?:root[ _]causes?(?:\(s\))?|final answer|final decision|diagnosis|conclusion) ?(?::|\n)")
_CLAUSE_END = re.compile(r"[\n;]|[.!?]\s|\b(?:but|however|whereas|while|because|since|so|therefore|leaving)\b")
_DENIAL = r"no|not|neither|nor|without|rul\w+ out|exclud\w+|unlikely|rather than|instead of|\w+n't"
_DENIED_BEFORE = re.compile(rf"\b(?:{_DENIAL})\b(?:[^,]*|[^,]*:.*)$")
_DENIED_AFTER = re.compile(
    r"(?:\W|\b(?:is|are|was|were|seems?|looks?|can|be|been|has|have|does|do|all|both|also)\b)*"
    r"(?:no|not|none|false|rul\w+ out|excluded|unlikely|absent|normal|fine|healthy|\w+n't)\b"
)
_NEXT_DENIAL = re.compile(r"\W*(?:not|no)\s+$")


def read_guesses(answer: str) -> list[str]:
    """The labels under the last heading such as `Root causes:`, or else in the whole text, less those it rules out."""
    text = re.sub(r"[^\S\n]+", " ", re.sub(r"[*`\"\\#]|(?<!n)'|'(?!t)", "", answer[-MAX_CHARACTERS:].lower()))
    for section in reversed(_HEADING.split(text)[1:]):
        first_line, _, _ = section.strip().partition("\n")
        is_list = re.match(r"[^\w\n]*\n", section) or not _LABEL.search(first_line)
        if first_line.strip(" .") == "none":
            return []
        if named := _affirmed(section.strip().partition("\n\n")[0] if is_list else first_line):
            return named
    return _affirmed(text)


def _affirmed(text: str) -> list[str]:
    named: dict[str, None] = {}
    for clause in _CLAUSE_END.split(text):
        series = list(_SERIES.finditer(clause))
        for at, found in enumerate(series):
            before = clause[series[at - 1].end() if at else 0 : found.start()][-200:]
            after = clause[found.end() : series[at + 1].start() if at + 1 < len(series) else None][:200]
            # In "A, not B" the denial belongs to B.
            is_passed_on = at + 1 < len(series) and _NEXT_DENIAL.match(after)
            if not (_DENIED_BEFORE.search(before) or (_DENIED_AFTER.match(after) and not is_passed_on)):
                named |= dict.fromkeys(map(_label, _LABEL.findall(found[0])))
    return list(named)


def _label(words: str) -> str:
    return next(label for label, spelling in SPELLINGS.items() if re.fullmatch(spelling, re.sub("[_-]", " ", words)))
