"""Replacing personal details with placeholders, the same way throughout a conversation."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from scrimmage.importers.json_stream import parsed
from scrimmage.util.errors import InputError

MAIL, CARD, PHONE, PATTERN = "mail address", "card number", "phone number", "match of your patterns"
_PLACEHOLDERS = {MAIL: "person{}@example.com", CARD: "[CARD_{}]", PHONE: "[PHONE_{}]", PATTERN: "[REDACTED_{}]"}
_LETTERS = r"A-Za-z\u00c0-\u052f"  # Not those of scripts that put no space before an address.
_WORD = rf"{_LETTERS}0-9_+%-"
_MAIL = re.compile(
    rf"(?<![{_WORD}])[{_WORD}][.'{_WORD}]{{0,63}}(?:@|%40)(?:[{_WORD}]{{1,63}}\.){{1,8}}[{_LETTERS}]{{2,24}}"
)
_GAP = r"[ \xa0.\u2010-\u2013-]"
_CARD = re.compile(
    rf"(?<![\d#])(?<!\d\.)(?:\d{{4}}({_GAP})\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{4}}({_GAP})\d{{6}}\2\d{{4,5}}|[2-6]\d{{12,18}})(?!\d)"
)
_PHONE = re.compile(
    rf"""(?<![A-Za-z\d_#])(?<!\d[.:/-])(?:
        \+\d{{1,3}}(?:{_GAP}?\(\d{{1,4}}\))?(?:{_GAP}?\d){{7,12}}                # +44 20 7946 0958
      | (?:1{_GAP})?(?:\(\d{{3}}\){_GAP}?|\d{{3}}{_GAP})\d{{3}}{_GAP}\d{{4}}     # (415) 555-0132
      | (?!\d\d[./-]\d\d[./-]\d{{4}})\(?0\d{{1,4}}\)?(?:{_GAP}|/)\d(?:{_GAP}?\d){{5,9}}   # 020 7946 0958, and no date
    )(?![\d:])""",
    re.VERBOSE,
)
# Bare digits are more often an order's number, unless words or a field's name say otherwise.
_PHONE_WORD = r"(?:(?:tele|cell|home|work)?phone|(?:mobile|cell|tel|fax|sms|whatsapp|msisdn)(?-i:(?![a-z])))"
_PHONE_FIELD = re.compile(rf"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z]))){_PHONE_WORD}", re.IGNORECASE)
_DIGITS = rf"\+?\(?\d(?:\)?{_GAP}?\(?\d){{6,14}}(?!\d)"
_SAID_TO_BE_PHONE = re.compile(
    rf"(?:\b{_PHONE_WORD}|(?:call|text|ring|reach) (?:me|us)|my number)"
    rf"(?:[\W_]{{1,4}}(?:number|no|is|at|on|to|back)){{0,4}}[^\w#+(]{{0,4}}({_DIGITS})",
    re.IGNORECASE,
)
_NUMBER = re.compile(rf"(?<![A-Za-z\d_]){_DIGITS}")
_HAS_NUMBER = re.compile(r"\d(?:\D{0,2}\d){6}")


class Redactor:
    def __init__(self, *, built_in: bool, patterns: Sequence[str]) -> None:
        self._built_in = built_in
        self._patterns = [_compiled(pattern) for pattern in patterns]
        self._placeholders: dict[tuple[str, str], str] = {}
        self.counts: Counter[str] = Counter()
        """By kind, the details that were replaced. Each counts once for a conversation."""

    def __bool__(self) -> bool:
        return self._built_in or bool(self._patterns)

    def redacted(self, conversation: Any) -> Any:
        """A copy of the JSON values of one conversation."""
        self._placeholders = {}
        if self._built_in:  # The numbers are learnt first, so that they are also found where they stand bare.
            _mapped(conversation, self._learn)
        return _mapped(conversation, self._replace)

    def _learn(self, text: str, field: str) -> str:
        for kind, found in self._numbers(text, field) if _HAS_NUMBER.search(text) else ():
            self._placeholder(kind, found)
        return text

    def _numbers(self, text: str, field: str) -> Iterator[tuple[str, str]]:
        cards = [found[0] for found in _CARD.finditer(text) if not found[0].isdecimal() or _passes_luhn(found[0])]
        yield from ((CARD, card) for card in cards)
        for card in cards:
            text = text.replace(card, "#")
        phones = _PHONE.findall(text) + _SAID_TO_BE_PHONE.findall(text)
        phones += _NUMBER.findall(text) if _PHONE_FIELD.search(field) else []
        yield from ((PHONE, phone) for phone in phones)

    def _replace(self, text: str, field: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub(lambda found: found[0] and self._placeholder(PATTERN, found[0]), text)
        if not self._built_in:
            return text
        if "@" in text or "%40" in text:
            text = _MAIL.sub(lambda found: self._placeholder(MAIL, found[0]), text)
        if _HAS_NUMBER.search(text):
            for kind, pattern in ((CARD, _CARD), (PHONE, _PHONE), (PHONE, _NUMBER)):
                text = pattern.sub(self._known(kind), text)
        return text

    def _known(self, kind: str) -> Callable[[re.Match[str]], str]:
        return lambda found: self._placeholders.get(_identity(kind, found[0]), found[0])

    def _placeholder(self, kind: str, text: str) -> str:
        if (identity := _identity(kind, text)) not in self._placeholders:
            number = 1 + sum(known == kind for known, _ in self._placeholders)
            self._placeholders[identity] = _PLACEHOLDERS[kind].format(number)
            self.counts[kind] += 1
        return self._placeholders[identity]


def _identity(kind: str, text: str) -> tuple[str, str]:
    """The same however it is written. A phone number's start depends on where it is dialled from."""
    if kind in (MAIL, PATTERN):
        return kind, text.casefold().replace("%40", "@")
    digits = re.sub(r"\D", "", text)
    return kind, digits[-8:] if kind == PHONE else digits


def _mapped(value: Any, change: Callable[[str, str], str], field: str = "") -> Any:
    """With every text and whole number changed, also inside a text that holds JSON, whose escapes would hide them."""
    if type(value) is str:
        if (inner := parsed(value)) is value:
            return change(value, field)
        changed = _mapped(inner, change, field)
        return value if changed == inner else json.dumps(changed, ensure_ascii=False)
    if type(value) is dict:
        return {change(key, ""): _mapped(item, change, key) for key, item in value.items()}
    if type(value) is list:
        return [item and _mapped(item, change, field) for item in value]
    if type(value) is int:
        return value if (text := change(str(value), field)) == str(value) else text
    return value


def _passes_luhn(digits: str) -> bool:
    doubled = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(digits)))
    return sum(each - 9 * (each > 9) for each in doubled) % 10 == 0


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"--redact-pattern {pattern!r:.60} is no regular expression: {error}. Correct it.") from None
