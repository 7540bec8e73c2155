"""Scores from any table of team, task, trial and score, with cost and time if it has them."""

import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from scrimmage.tables.columns import Columns
from scrimmage.tables.reader import FORMATS, read_table
from scrimmage.tables.row import Row, SheetCell, brief

SUFFIXES = tuple(FORMATS)

_COLUMNS = Columns(
    "scores",
    {
        "team": [],
        "task": ["task id"],
        "trial": [],
        "score": [],
        "distractors": ["distractor"],
        "cost": ["costs", "cost usd"],
        "tokens": ["total tokens"],
        "input_tokens": [],
        "output_tokens": [],
        "seconds": [],
    },
    required=[("team",), ("task",), ("score",)],
)
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "\\n", "-", "\u2013", "\u2014"}
_WORDS = dict.fromkeys(("true", "pass", "passed", "yes"), 1.0) | dict.fromkeys(("false", "fail", "failed", "no"), 0.0)
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*(%?)")
_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:[.,]0{1,2})?")
_UNITS = {"cost": r"^(?:us)?\$\s*|\s*(?:\$|usd)$", "seconds": r"\s*s(?:ec(?:ond)?s?)?$"}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(\.\d+)?")
_ESCAPED_FORMULA = re.compile(r"^'(?=[=+\-@])")


def read_score_rows(path: Path) -> list[dict[str, Any]]:
    """Rows for `scrimmage.verdict`. Without a trial column, a team's repeats of a task are numbered from 0."""
    rows = read_table(path, _COLUMNS, SUFFIXES)
    has_trials = any(row.text("trial") for row in rows)
    has_levels = any(row.text("distractors") for row in rows)
    repeats: Counter[tuple[str, str, int]] = Counter()
    places: dict[tuple[str, str, int, int | str], str] = {}
    _check_team_names(rows)
    scores = []
    for row in rows:
        team, task, level = _label(row, "team"), _label(row, "task"), _level(row) if has_levels else 0
        trial = _trial(row) if has_trials else repeats[team, task, level]
        repeats[team, task, level] += 1
        if earlier := places.get((team, task, level, trial)):
            raise row.error(
                f"team {brief(team)}, task {brief(task)}, trial {brief(trial)} is also on {earlier}. "
                "Remove one, or give it another trial number."
            )
        places[team, task, level, trial] = row.place
        score = {"team": team, "task": task, "trial": trial, "score": _score(row)}
        score |= {column: _amount(row, column) for column in ("cost", "tokens", "seconds") if column in row.known}
        if "tokens" not in score and {"input_tokens", "output_tokens"} <= row.known.keys():
            sent, received = _amount(row, "input_tokens"), _amount(row, "output_tokens")
            score["tokens"] = None if sent is None or received is None else sent + received
        scores.append(score | {"distractors": level} if has_levels else score)
    return scores


def _check_team_names(rows: list[Row]) -> None:
    """One row of `Swarm` among those of `swarm` would become a team of its own."""
    spellings: dict[str, tuple[str, str]] = {}
    for row in rows:
        team = _label(row, "team")
        first, place = spellings.setdefault(
            unicodedata.normalize("NFKC", team).casefold().rstrip("."), (team, row.place)
        )
        if team != first:
            raise row.error(f"the team {brief(team)} is {brief(first)} on {place}. Spell it one way, or rename one.")


def _label(row: Row, column: str) -> str:
    if not (text := row.text(column)):
        raise row.error(f"no {column}. Fill it in, or delete the row.")
    return _ESCAPED_FORMULA.sub("", text) if row.flat else text


def _trial(row: Row) -> int | str:
    text = _label(row, "trial")
    return int(whole[1]) if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def _level(row: Row) -> int:
    text = _label(row, "distractors")
    if not (whole := _WHOLE_NUMBER.fullmatch(text)):
        raise row.error(f"distractors is {brief(text)}. Give a whole number, 0 or more.")
    return int(whole[1])


def _exact(row: Row, column: str) -> str:
    """A spreadsheet's full value, and not the rounded one that it shows."""
    cell = row.known[column]
    exact = isinstance(cell, SheetCell) and (isinstance(cell.value, int | float) or cell.value == "#N/A")
    return str(cell.value) if exact else row.text(column)


def _amount(row: Row, column: str) -> float | None:
    text = _exact(row, column)
    word = re.sub(_UNITS.get(column, ""), "", text.lower()[:100])
    if word in _MISSING or word == "unknown":
        return None
    if (grouped := _THOUSANDS.fullmatch(word)) and (grouped[1] or column.endswith("tokens")):
        word = word.replace(",", "")
    if (number := _NUMBER.fullmatch(word)) and not number[2] and not word.startswith("-"):
        return float(number[1].replace(",", "."))
    raise row.error(f"{column} is {brief(text)}. Give a number of 0 or more, or nothing if it is unknown.")


def _score(row: Row) -> float | None:
    text = _exact(row, "score")
    word = text.lower()
    if word in _MISSING:
        return None
    if word in _WORDS:
        return _WORDS[word]
    if len(word) < 100 and (number := _NUMBER.fullmatch(word)):
        score = float(number[1].replace(",", ".")) / (100 if number[2] else 1)
        if 0 <= score <= 1:
            return score
    raise row.error(
        f"the score is {brief(text)}. Give a number from 0 to 1, a percentage with its % sign, pass or fail, "
        "or nothing if it is missing."
    )
