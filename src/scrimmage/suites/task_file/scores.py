"""Scores from any table of team, task, trial and score."""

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
    {"team": [], "task": ["task id"], "trial": [], "score": [], "distractors": ["distractor"]},
    required=[("team",), ("task",), ("score",)],
)
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "\\n", "-", "\u2013", "\u2014"}
_WORDS = dict.fromkeys(("true", "pass", "passed", "yes"), 1.0) | dict.fromkeys(("false", "fail", "failed", "no"), 0.0)
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*(%?)")
_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:[.,]0{1,2})?")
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


def _score(row: Row) -> float | None:
    cell = row.known["score"]
    # A spreadsheet's full value, and not the rounded one that it shows.
    exact = isinstance(cell, SheetCell) and (isinstance(cell.value, int | float) or cell.value == "#N/A")
    text = str(cell.value) if exact else row.text("score")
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
