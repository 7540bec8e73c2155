"""What rules can read from text. Ids and amounts work in any language; the phrases are English."""

import re
from functools import lru_cache

LONGEST = 20_000
"""Characters of one message that are read."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WHEN = re.compile(
    rf"\b(?:\d{{4}}-\d\d-\d\d(?:T[\d:]+)?|\d\d?/\d\d?/\d{{2,4}}|\d\d?:\d\d|{_MONTH} (?:\d\d?(?:\w\w)?,? )?\d{{4}})\b",
    re.I,
)
_TOKEN = re.compile(r"[A-Za-z0-9]+(?:(?:[-_]|(?<=\d)\.(?=\d)|(?<=\d),(?=\d{3}\b))[A-Za-z0-9]+)*")
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
_MEASURE = re.compile(r"[\d.,-]+(?:-?[a-z]+|[KMGT]B)?")
_SIGN = re.compile(r"(?:[$€£¥₹#]|(?:usd|eur|gbp) )\Z", re.I)
_UNIT = re.compile(r" ?(?:[€£%]|(?:dollar|euro|pound|usd|eur|gbp|percent)s?\b)", re.I)
_LETTER_CODE = re.compile(
    r"(?i:\b(?:id|code|number|reference|reservation|booking|confirmation)(?: is)?)\W{1,4}([A-Z]{5,8})\b"
)
_SHORT_ID = re.compile(
    r"\b(id|number|order|ticket|invoice|account|booking|reference|case|room)(?: is|:)? (\d\d?)\b(?![.,:/-]\d)", re.I
)
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[^\W_]+")
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_NUMBER_WORDS = {word: str(n) for n, word in enumerate(_SPELLED.split())}
_NUMBER_WORDS |= {word: str(10 * n) for n, word in enumerate(_TENS.split(), 2)}
_FILLER = (
    "a about all also am an and any are as at be been but by can could d did do does for from had has have he her "
    "here him his how i if in is it its just let ll m me my no not now of ok okay on or our please re s she so t "
    "thank thanks that the their them then there they this to us ve was we were what when which who will with would "
    "yes you your"
)
_COMMON = frozenset(_FILLER.split())

DECLINES = re.compile(
    r"\b(?:can(?:no|['\u2019])t|unable to|not able to|do(?:n['\u2019]t| not)) (?:help|handle|assist|deal|do (?:th|any))"
    r"|\bnot (?:my|mine|for me|something i|the right)\b|\bwrong (?:desk|department|agent|team|person)"
    r"|\b(?:outside|beyond) (?:of )?my\b|\bi (?:can )?only (?:handle|deal|help|do|cover)|\bi give up\b",
    re.I,
)
_LOOKUP = re.compile(
    r"(?:^|_)(?:get|list|search|find|read|look|lookup|check|query|show|view|fetch|scan|status|calculate|think)(?:_|$)",
    re.I,
)


def ids_and_amounts(text: str) -> dict[str, str]:
    """The ids and amounts in a text, from their plain form to how they were written. Dates and counts are neither."""
    text = text[:LONGEST]
    found = {code.lower(): code for code in _LETTER_CODE.findall(text)}
    if not _DIGIT.search(text):
        return found
    text = _WHEN.sub(" ", text)
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token.isalpha() or not _DIGIT.search(token):
            continue
        if _NUMBER.fullmatch(token):
            if (
                len(token) > 2
                or _SIGN.search(text, max(match.start() - 4, 0), match.start())
                or _UNIT.match(text, match.end())
            ):
                found[_plain(token)] = token
        elif len(token) > 2 and (len(token) > 7 or not _MEASURE.fullmatch(token)):
            found[_plain(token)] = token
    return found


def short_ids(text: str) -> list[tuple[str, str]]:
    """Numbers under 100 that are ids by the word before them, as in "order 17". Each comes with that word."""
    return [(word.lower(), number) for word, number in _SHORT_ID.findall(text[:LONGEST])]


def missing(wanted: dict[str, str], text: str) -> list[str]:
    """Those ids and amounts that the text lacks, however it may have spaced, cased or rounded off their zeros."""
    if not wanted:
        return []
    held = plain_forms(text)
    return [written for plain, written in wanted.items() if plain not in held]


def plain_forms(text: str) -> set[str]:
    """Everything in the text that could be the plain form of an id or amount."""
    tokens = [_plain(token) for token in _TOKEN.findall(text)]
    held = {*tokens, *map(str.__add__, tokens, tokens[1:]), *(_NUMBER_WORDS.get(token, token) for token in tokens)}
    held.update(_plain(number) for number in re.findall(r"(?i)(?:\b|usd|eur|gbp)(\d[\d,]*(?:\.\d+)?)", text))
    return held


def _plain(token: str) -> str:
    if _NUMBER.fullmatch(token):
        token = token.replace(",", "")
        return token.rstrip("0").rstrip(".") if "." in token else token
    return token.lower().replace("-", "").replace("_", "")


@lru_cache(maxsize=256)
def terms(text: str) -> frozenset[str]:
    """The words that carry meaning, cut short so that `cancel` matches `cancelled`."""
    words = set(_WORD.findall(text[:LONGEST].casefold())) - _COMMON
    return frozenset([word[:5] if word.isalpha() else word for word in words])


@lru_cache(maxsize=4096)
def is_lookup(tool: str) -> bool:
    """By its name, the tool changes nothing."""
    return bool(_LOOKUP.search(tool))


def brief(text: str, longest: int = 80) -> str:
    line = " ".join(text[: 4 * longest].split())
    return line if len(line) <= longest else line[: longest - 1] + "…"
