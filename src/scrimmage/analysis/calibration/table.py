"""A user's labels: a column for each rater, or a row for each rating."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import pydantic

from scrimmage.analysis.calibration.agreement import Level
from scrimmage.analysis.calibration.labels import Item, Label, Labels
from scrimmage.harness.scoring.judge import Judge
from scrimmage.tables.columns import Columns
from scrimmage.tables.reader import FORMATS, read_table
from scrimmage.tables.row import Row, brief
from scrimmage.util.errors import InputError

ASPECT = "label"
MAX_RATERS = 20
MAX_CHOICES = 50
_COLUMNS = Columns(
    "labels",
    {
        "item": ["id", "item id", "unit", "episode", "task", "task id"],
        "text": ["evidence", "transcript"],
        "rater": ["annotator", "coder"],
        "notes": ["note", "comment", "comments", "reason"],
    },
    required=[],
)
_RATINGS = ("label", "rating", "score", "value")
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-"}
_TRUTHS = dict.fromkeys(("true", "yes", "pass", "passed"), 1.0) | dict.fromkeys(("false", "no", "fail", "failed"), 0.0)


def read_labels(path: Path, raters: Sequence[str], order: Sequence[str], level: Level | None, question: str) -> Labels:
    """`order` lists labels from lowest to highest. With a `question`, judges can be asked about each row's text."""
    rows = read_table(path, _COLUMNS, tuple(FORMATS))
    texts, given = _by_item(rows)
    found = list(dict.fromkeys(rater for ratings in given for rater in ratings))
    for rater in raters:
        if rater not in found:
            raise InputError.unknown("rater", rater, found[:50])
    chosen = list(dict.fromkeys(raters)) or found
    if len(chosen) > MAX_RATERS:
        raise InputError(f"{path.name} has {len(chosen)} raters. Choose at most {MAX_RATERS} with --raters.")
    cells = [(row, text) for ratings in given for rater, (row, text) in ratings.items() if rater in chosen and text]
    meaning = _meanings(cells, order, level)
    is_numeric = all(isinstance(value, float) for value in meaning.values())
    is_whole = is_numeric and all(float(value).is_integer() for value in meaning.values())
    level = level or ("nominal" if not is_numeric else "ordinal" if is_whole else "interval")
    items = [
        Item({rater: {ASPECT: meaning[text]} for rater, (_, text) in ratings.items() if rater in chosen and text})
        for ratings in given
    ]
    if question:
        if not any(texts):
            raise InputError(f"{path.name} has no text for a judge to read. Add a column named text.")
        scale = partial(_ask, question, *_verdict_shape(meaning, order))
        for item, text in zip(items, texts, strict=True):
            item.ask = partial(scale, text) if text else None
    return Labels(items, chosen, {ASPECT: level})


def _by_item(rows: list[Row]) -> tuple[list[str], list[dict[str, tuple[Row, str]]]]:
    """Each item's text, and by rater the cell that rates it."""

    def cell(row: Row, heading: str) -> tuple[Row, str]:
        value = row.other[heading]
        text = brief(value) if isinstance(value, list | dict) else row.as_text(value, heading)
        return row, "" if text.casefold() in _MISSING else text.casefold()

    if "rater" not in rows[0].known:
        return [row.text("text") for row in rows], [{name: cell(row, name) for name in row.other} for row in rows]
    texts: dict[str, str] = {}
    given: dict[str, dict[str, tuple[Row, str]]] = {}
    for row in rows:
        item, rater = row.text("item"), row.text("rater")
        heading = next((heading for heading in row.other if heading.casefold() in _RATINGS), None)
        if not (item and rater and heading):
            raise row.error("with a row for each rating, each needs an item, a rater and a label. Add what is missing.")
        if earlier := given.setdefault(item, {}).get(rater):
            raise row.error(f"{brief(rater)} also rated {brief(item)} on {earlier[0].place}. Remove one.")
        given[item][rater] = cell(row, heading)
        texts[item] = texts.get(item) or row.text("text")
    return list(texts.values()), list(given.values())


def _meanings(cells: list[tuple[Row, str]], order: Sequence[str], level: Level | None) -> dict[str, Label]:
    """What each spelling stands for: a number if all are numbers or ordered, or else itself."""
    places = {label.casefold(): float(place) for place, label in enumerate(order)}
    numbers = {text: places.get(text) if order else _number(text) for _, text in cells}
    odd = [(row, text) for row, text in cells if numbers[text] is None]
    if odd and order:
        raise odd[0][0].error(f"{brief(odd[0][1])} is not in --order. Add it there, or correct it.")
    if odd and (level in ("ordinal", "interval") or (level is None and len(odd) < len(cells))):
        raise odd[0][0].error(
            f"{brief(odd[0][1])} is not a number. Correct it, name the columns that hold ratings with --raters, "
            "rank the labels with --order, or give --level nominal."
        )
    return {text: text if number is None else number for text, number in numbers.items()}


def _number(text: str) -> float | None:
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", text):
        return _TRUTHS.get(text)
    number = float(text.replace(",", "."))
    return number if abs(number) < 1e100 else None


def _verdict_shape(
    meaning: dict[str, Label], order: Sequence[str]
) -> tuple[type[pydantic.BaseModel], dict[str, Label]]:
    """The judge gets the scale that the people used."""
    choices: dict[str, Label] = {label.casefold(): float(place) for place, label in enumerate(order)} or meaning
    one_of: Any = Literal
    numbers = [_number(text) for text in choices if text not in _TRUTHS]
    if len(numbers) == len(choices) and None not in numbers and not order:
        kind = int if all(float(number or 0).is_integer() for number in numbers) else float
        return pydantic.create_model("Verdict", reason=str, label=kind), {}
    if not 2 <= len(choices) <= MAX_CHOICES:
        raise InputError(
            f"A judge chooses among 2 to {MAX_CHOICES} labels, not {len(choices)}. List them with --order."
        )
    return pydantic.create_model("Verdict", reason=str, label=one_of[tuple(sorted(choices))]), choices


async def _ask(
    question: str, shape: type[pydantic.BaseModel], choices: dict[str, Label], text: str, judge: Judge
) -> dict[str, Label] | None:
    verdict = await judge.verdict(shape, question, text)
    if verdict is None:
        return None
    label = verdict.model_dump()["label"]
    value = choices[label] if choices else _number(str(label))
    return None if value is None else {ASPECT: value}
