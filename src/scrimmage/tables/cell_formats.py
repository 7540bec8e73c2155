"""What a spreadsheet shows for a number or a date. None stands for a format whose look cannot be told for sure."""

import re
from datetime import date, time
from decimal import ROUND_HALF_UP, Context, Decimal

_LITERAL = r'(?:"[^"]*"|\\.|\[\$[^\]]*\]|[$€£¥ ()+-])*'
_NUMBER = re.compile(
    rf"(?P<before>{_LITERAL})(?P<whole>[#,]*0+)(?:\.(?P<places>0+)(?P<optional>#*))?"
    rf"(?P<percent> ?%)?(?P<after>{_LITERAL})"
)
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|.")
_DATE_CODES = {
    "yyyy": "%Y",
    "yy": "%y",
    "mm": "%m",
    "m": "%m",
    "dd": "%d",
    "d": "%d",
    "hh": "%H",
    "h": "%H",
    "ss": "%S",
}
# Excel's two stock date formats, which each computer shows in its own country's order.
_REGIONAL = ("mm-dd-yy", "m/d/yy h:mm")


def show_number(value: float, pattern: str) -> str | None:
    if abs(value) >= 1e15:  # Excel keeps 15 digits, so the rest of a long id is already lost.
        return None
    number = Decimal(f"{value:.15g}")
    if pattern.lower() in ("general", "@"):
        return f"{number:f}"
    # Padding and colours change no character.
    sections = re.sub(r"[_*].|\[[A-Za-z]+\]", "", pattern).split(";")
    section = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    if not (parts := _NUMBER.fullmatch(sections[section])):
        return None
    places, optional = len(parts["places"] or ""), len(parts["optional"] or "")
    scaled = abs(number) * (100 if parts["percent"] else 1)
    rounded = scaled.quantize(Decimal(10) ** -(places + optional), ROUND_HALF_UP, Context(prec=300))
    whole, _, fraction = format(rounded, ",f" if "," in parts["whole"] else "f").partition(".")
    fraction = fraction.rstrip("0").ljust(places, "0")
    digits = whole.zfill(parts["whole"].count("0")) + (fraction and f".{fraction}") + (parts["percent"] or "")
    sign = "-" if value < 0 and section == 0 and rounded else ""
    return f"{sign}{_literal(parts['before'])}{digits}{_literal(parts['after'])}".strip()


def show_date(value: date | time, pattern: str) -> str | None:
    if pattern in _REGIONAL:
        return None
    parts = _DATE_PART.findall(pattern.lower().removesuffix(";@").replace("\\", ""))
    shown = ""
    for index, part in enumerate(parts):
        if part in "-/.: ":
            shown += part
        elif part in _DATE_CODES:
            is_minutes = part[0] == "m" and ":" in parts[max(index - 1, 0) : index + 2]
            digits = value.strftime("%M" if is_minutes else _DATE_CODES[part])
            shown += digits if len(part) > 1 else str(int(digits))
        else:
            return None
    return shown


def _literal(text: str) -> str:
    return re.sub(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]', lambda match: match[1] or match[2] or match[3] or "", text)
