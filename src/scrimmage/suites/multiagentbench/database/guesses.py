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
_TITLE = r"(?:root[ _]causes?(?:\(s\))?|final answer|final decision|diagnosis|conclusion)"
_HEADING = re.compile(rf"\b{_TITLE} ?:|^ ?{_TITLE} ?$", re.MULTILINE)
_ITEM = re.compile(rf"(?:[\W\d]*|[-•\d][^:]{{0,30}}?){_SERIES.pattern}")
_CLAUSE_END = re.compile(r"[\n;]|\],|[.!?]\s|\b(?:but|however|whereas|while|because|since|so|therefore|leaving)\b")
_DENIAL = r"no(?! doubt)|not|neither|nor|without|rul\w+[ _]out|exclud\w+|unlikely|rather than|instead of|\w+n't"
_DENIED_BEFORE = re.compile(rf"\b(?:{_DENIAL})\b(?:[^,]*|[^,]*:.*)$")
_DENIED_AFTER = re.compile(
    r"(?:\W|\b(?:is|are|was|were|seems?|looks?|can|be|been|has|have|does|do|all|both|also)\b)*"
    r"(?:no|not|none|false|rul\w+[ _]out|excluded|unlikely|absent|normal|fine|healthy|\w+n't)\b"
)
_DENIED_LIST = re.compile(rf"\b(?:{_DENIAL})\b[^\n:.,]{{0,40}}: ?\[?\n+(?:[ \d•-].*(?:\n|$))+")
_NEXT_DENIAL = re.compile(r"\W*(?:not|no)\s+$")


def read_guesses(answer: str) -> list[str]:
    """The labels under the last heading such as `Root causes:`, or else in the whole text, less those it rules out."""
    text = re.sub(r"[*`\"\\#]|(?<!n)'|'(?!t)", "", answer[-MAX_CHARACTERS:].lower())
    text = _DENIED_LIST.sub("\n", re.sub(r"[^\S\n]+", " ", text))
    end = len(text)
    for heading in reversed(list(_HEADING.finditer(text))):
        section, end = text[heading.end() : end].strip(), heading.start()
        if _DENIED_BEFORE.search(_CLAUSE_END.split(text[max(0, end - 200) : end])[-1]):
            continue
        if section.partition("\n")[0].strip(".") == "none":
            return []
        if named := _under_heading(section):
            return named
    return _affirmed(text)


def _under_heading(section: str) -> list[str]:
    """The first line, or the labels that lead the items of a list, whose explanations may mention others."""
    first, *rest = section.split("\n")
    items = [first]
    for line in rest:
        if _ITEM.match(line):
            items.append(line)
        elif line[:1].isalpha():
            break
    if len(items) == 1:
        return _affirmed(first)
    leads = [(item[0], line[item.end() :]) for line in items if (item := _ITEM.match(line))]
    return _affirmed("\n".join(lead for lead, after in leads if not _DENIED_AFTER.match(after[:200])))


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
