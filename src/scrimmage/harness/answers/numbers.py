"""Numbers in plain text: their value, whatever the separators, and their currency or percent sign."""

from fractions import Fraction
from typing import Any, NamedTuple

import regex

from scrimmage.harness.answers.markup import GROUP_SPACE

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
"""Scripts in which no space need end a word."""
ALPHANUMERIC = rf"[[\p{{L}}\p{{M}}\d]--[{UNSPACED}]]"

_UNITS = {
    "$": ("us$", "usd", "dollar", "dollars", "美元", "ドル"),
    "€": ("eur", "euro", "euros", "欧元", "ユーロ"),
    "£": ("gbp", "pound", "pounds"),
    "¥": ("jpy", "yen", "円", "cny", "rmb", "yuan", "元"),
    "₹": ("inr", "rs", "rs.", "rupee", "rupees"),
    "chf": (),
    "%": ("percent", "per cent", "pct", "prozent", "pour cent", "por ciento", "パーセント"),
}
_UNIT_OF = {name: unit for unit, names in _UNITS.items() for name in (unit, *names)}
_POWERS = {"hundred": 2, "thousand": 3, "k": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "bn": 9}
_POWERS |= {"trillion": 12, "千": 3, "천": 3, "万": 4, "萬": 4, "만": 4, "亿": 8, "億": 8, "억": 8}
_MYRIADS = "[千천万萬만亿億억]"
_NAMES = "|".join(map(regex.escape, sorted(_UNIT_OF, key=len, reverse=True)))
_SPACE = f"[ {GROUP_SPACE}]?"
# A hyphen after a word, a number or a short unit joins or subtracts.
_MINUS = (
    rf"(?<!{ALPHANUMERIC}|[-)\]%°]|\d[\p{{Sc}}{UNSPACED}])(?:-|(?<!\d[ ])(?:minus|negative)[ ]|负|負|マイナス|零下)"
)
_DIGITS = rf"""
    [1-9]\d{{0,2}}(?:(?:,\d\d)*(?:,\d{{3}})+(?:\.\d+)? | (?:\.\d{{3}})+(?:,\d+)?)(?![.,]?\d)
  | [1-9]\d{{0,2}}(?:['_{GROUP_SPACE}]\d{{3}})+(?:[.,]\d+)?(?!\d)
  | (?<!\d,)\d+,\d+(?![.,]?\d) | \d+(?:\.\d+)? | (?<![\w.)])\.\d+
"""
NUMBER = rf"""
    (?P<minus>{_MINUS})? (?:(?P<before>(?!%|元|円)(?:\p{{Sc}}|{_NAMES})){_SPACE}(?P<minus>-)?)?
    (?: (?:(?P<whole>\d{{1,3}})[ ])?(?P<over>\d{{1,9}})/(?P<under>[1-9]\d{{0,8}})(?![/.]?\d)
      | (?P<myriads>(?:\d{{1,4}}{_MYRIADS}+){{2,4}}\d{{0,4}}|\d{{1,4}}{_MYRIADS}\d{{3,4}}|\d{_MYRIADS}{{2}})
      | (?P<digits>{_DIGITS})(?![:/^]\d|\.\d+(?!\d*,)|\^-\d|-\d+-\d)
        (?: (?:e|{_SPACE}[x\u00d7\u00b7]{_SPACE}10\^)(?P<power>[-+]?\d{{1,3}})(?!{ALPHANUMERIC})
          | {_SPACE}(?P<scale>(?:{"|".join(filter(str.isascii, _POWERS))})\b(?<![ ]k)|{_MYRIADS}(?![克米瓦])) )?
    )(?!\d)
    (?(before)|(?:{_SPACE}(?P<after>(?:\p{{Sc}}|{_NAMES})(?!(?<=[a-z]){ALPHANUMERIC}|(?<=\p{{Sc}})\d)))?)
"""
"""For a verbose pattern of version 1."""
MAX_DIGITS = 1000


class Number(NamedTuple):
    value: Fraction | str
    """Text for an id such as 007, whose zeros count."""
    unit: str
    written: str
    other_value: Fraction | None = None
    """What 1,234 or 1.234 means under the other convention."""

    def is_given_by(self, said: "Number") -> bool:
        both_fractions = "/" in self.written and "/" in said.written  # Perhaps dates or marks, which do not cancel.
        same = self.written == said.written or (self.value == said.value and not both_fractions)
        return same and self.unit in ("", said.unit)


def uses_decimal_comma(text: str) -> bool:
    """Whether a number in it can be read no other way."""
    return bool(regex.search(r"(?<![\d,.\[(])\d+(?:\.\d{3})*,\d\d?(?![,.]?\d)", text))


def read_number(found: Any, *, decimal_comma: bool) -> Number:
    """From a match of `NUMBER`."""
    name = found["before"] or found["after"] or ""
    unit, sign, digits = _UNIT_OF.get(name, name), -1 if found["minus"] else 1, found["digits"]
    written = "-" * (sign < 0) + (digits or found["myriads"] or f"{found['whole']} {found['over']}/{found['under']}")
    if found["over"]:
        part = Fraction(int(found["over"]), int(found["under"]))
        return Number(sign * (int(found["whole"] or 0) + part) if part < 1 else written, unit, written)
    if found["myriads"]:
        return Number(sign * _myriads(found["myriads"]), unit, written)
    if len(digits) > MAX_DIGITS or regex.fullmatch(r"0\d\d+", digits):
        return Number(written, unit, written)
    power = int(found["power"] or _POWERS.get(found["scale"], 0))
    factor, written = sign * Fraction(10) ** power, f"{written}e{power}"
    if regex.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        grouped = factor * int(regex.sub(r"\D", "", digits))
        # Those who put the euro sign last write 1.234 for a thousand and more.
        is_grouped = ("," in digits) != decimal_comma or ("." in digits and found["after"] == "€")
        value, other = (grouped, grouped / 1000) if is_grouped else (grouped / 1000, grouped)
        return Number(value, unit, written, other)
    marks = regex.findall(r"[.,]", digits)
    point = marks[-1] if marks and marks.count(marks[-1]) == 1 else "."
    whole, _, decimals = (digits, "", "") if digits.count(point) > 1 else digits.partition(point)
    return Number(factor * Fraction(regex.sub(r"\D", "", whole) + f".{decimals}0"), unit, written)


def _myriads(text: str) -> Fraction:
    """As in 3万5000 or 1億2千万: a larger word multiplies the smaller ones before it."""
    parts: list[int] = []
    for piece in regex.findall(r"\d+|\D", text):
        if piece.isdecimal():
            parts.append(int(piece))
        else:
            scale = 10 ** _POWERS[piece]
            parts = [*(part for part in parts if part >= scale), scale * sum(part for part in parts if part < scale)]
    return Fraction(sum(parts))
