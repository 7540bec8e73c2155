"""Finding a phrase in a reply: its words as whole words, and its numbers by value."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from scrimmage.harness.answers.markup import GROUP_SPACE, plain_text
from scrimmage.harness.answers.numbers import ALPHANUMERIC, NUMBER, UNSPACED, Number, read_number, uses_decimal_comma

_FLAGS = regex.VERBOSE | regex.V1
_WORD = rf"""
    {ALPHANUMERIC}++(?:_++{ALPHANUMERIC}++)*(?:'t\b|(?<!\w\w)(?:\+\+?|\#)(?![\w(]))?
  | [零〇一二三四五六七八九十百千万]{{2,}} | [{UNSPACED}]\p{{M}}* | \S
"""
# Dates, times, versions and powers are one thing each, and no part of them is an amount.
_COMPOUND = r"\d++(?:(?:[-.]\d++){2,}+|(?:(?:[:/]|\^-?)\d++)++)"
_TOKENS = regex.compile(rf"(?<!{ALPHANUMERIC}-)(?:{NUMBER}) | (?P<compound>{_COMPOUND}) | \d+\.\d+ | {_WORD}", _FLAGS)
_WORDS = regex.compile(rf"\d+|{_WORD}", _FLAGS)
_DIGIT = regex.compile(r"\d")
_SPACED_NUMBER = regex.compile(r"(?<![\w.,:/]|\d[ -])[1-9]\d{0,2}(?: \d{3})+(?![ -]?\d)|(?<=\p{Han})\d+(?: \d{3})+\b")
_MAY_BE_A_LIST = regex.compile(r"\d{3}(?: [1-9]\d\d)+")
_SPELLINGS = [
    (regex.compile(r"\bv(?=\d+\.\d)"), "v "),
    (regex.compile(r"(?<=\d{4}-\d\d-\d\d)t(?=\d)"), " "),
    (regex.compile(r"(?<![\d:])0?(\d\d?:\d\d)(?::00)?(?!\d)"), r"\1"),
    (regex.compile(r"(?<=\[[-\d.]+),(?=[-\d.]+\])|(?<=\(-?\d+),(?=-?\d\d?\))"), ", "),
]
_ARTICLE = regex.compile(r"\ba (?=\p{Ll}{2})|(?<=^|[.!?] )A (?!(?:is|was|and|or|has|seems)\b)(?=\p{Ll}{2})")
_BOUND_PREFIX = regex.compile(r"(?<=\b(?:non|un|in|not|anti)-|\^)")
_UNIT = regex.compile(r"[a-z]{3,}|[kmcµμn]?[glmsvw]|[kmgt]b|st|[nr]d|th|[ap]m|ft|in|lb|oz|mi|hr?|hz|px|pt|yr|x|[^ -~]+")
_GOES_ON_BEFORE = regex.compile(rf"(?<={ALPHANUMERIC}[-.@+])", regex.V1)
_GOES_ON_AFTER = regex.compile(rf"[.@/]{ALPHANUMERIC}|-(?:\d|[a-z]{{1,2}}\b|[a-z]+\d)", regex.V1)
_ID = regex.compile(rf"(?=.*[\d@.])(?=.*[a-z@]|\d+-\d){ALPHANUMERIC}+(?:[-_.@+]{ALPHANUMERIC}+)+", regex.V1)


class _Token(NamedTuple):
    text: str
    start: int
    end: int
    number: Number | None = None


def says(reply: str, phrase: str) -> bool:
    return next(_places(reply, phrase), None) is not None


def ambiguous_number(reply: str, phrase: str) -> str:
    """The number, such as 1.234, that keeps the reply from saying the phrase only by how its separator was read."""
    return next(_places(reply, phrase, either_way=True), "")


def _places(reply: str, phrase: str, *, either_way: bool = False) -> Iterator[str]:
    """For each place where the reply says the phrase, the number that has two readings there, if any."""
    sought, wanted, has_numbers = _read_phrase(phrase)
    if not sought:  # It was all markup, such as an asterisk.
        yield from [""] * (phrase in reply)
        return
    words = sought.split()
    for text in _readings(plain_text(_ARTICLE.sub("", reply) if sought == "a" else reply)):
        said = _tokens(text, has_numbers)
        for at in range(len(said) - len(wanted) + 1):
            if all(_same(token, said[at + step], either_way) for step, token in enumerate(wanted)):
                found = said[at : at + len(wanted)]
                if _stands_alone(text, found, words):
                    pairs = zip(wanted, found, strict=True)
                    yield next((t.text for pair in pairs for t in pair[::-1] if t.number and t.number.other_value), "")


@lru_cache(maxsize=1024)
def _read_phrase(phrase: str) -> tuple[str, list[_Token], bool]:
    """Its plain text, its tokens, and whether it has numbers. Every team and trial asks for the same."""
    text = _readings(regex.sub(r"(?<=\w)[.。]$", "", plain_text(phrase).strip()))[0]
    has_numbers = bool(_DIGIT.search(text))
    return text, _tokens(text, has_numbers), has_numbers


def _readings(text: str) -> list[str]:
    """`7 250` is one number, and `100 200` may be one or two."""
    if not _DIGIT.search(text):
        return [text]
    for pattern, new in _SPELLINGS:
        text = pattern.sub(new, text)
    joined = _SPACED_NUMBER.sub(lambda run: run[0].replace(" ", GROUP_SPACE), text)
    apart = _SPACED_NUMBER.sub(
        lambda run: run[0].replace(" ", " " if _MAY_BE_A_LIST.fullmatch(run[0]) else GROUP_SPACE), text
    )
    return list(dict.fromkeys([joined, apart]))


def _tokens(text: str, with_numbers: bool) -> list[_Token]:
    """Without numbers, so that `dollars` is found in `5 dollars`."""
    if not with_numbers:
        return [_Token(found[0], *found.span()) for found in _WORDS.finditer(text)]
    decimal_comma, tokens = uses_decimal_comma(text), []
    for found in _TOKENS.finditer(text):
        is_number = found["digits"] or found["over"] or found["myriads"]
        number = read_number(found, decimal_comma=decimal_comma) if is_number else None
        tokens.append(_Token(found[0], found.start(), found.end(), number))
    return tokens


def _same(wanted: _Token, said: _Token, either_way: bool) -> bool:
    if wanted.number and said.number:
        readings = {wanted.number.value, wanted.number.other_value} & {said.number.value, said.number.other_value}
        return wanted.number.is_given_by(said.number) or (
            either_way and bool(readings - {None}) and wanted.number.unit in ("", said.number.unit)
        )
    is_year = wanted.number and len(wanted.text) == 4 and regex.fullmatch(r"\d+([-./])\d\d?\1\d+", said.text)
    return wanted.text == said.text or bool(is_year and wanted.text in regex.split(r"\D", said.text))


def _stands_alone(text: str, found: list[_Token], words: list[str]) -> bool:
    """It is not the 17 of `17B`, the end of `non-refundable`, or a piece of a longer id or address."""
    start, end = found[0].start, found[-1].end
    if _BOUND_PREFIX.match(text, start) or (_ID.fullmatch(words[0]) and _GOES_ON_BEFORE.match(text, start)):
        return False
    if _ID.fullmatch(words[-1]) and _GOES_ON_AFTER.match(text, end):
        return False
    suffix = regex.match(rf"_?{ALPHANUMERIC}+", text, regex.V1, pos=end) if text[end - 1].isdigit() else None
    return not suffix or bool(_UNIT.fullmatch(suffix[0]))
