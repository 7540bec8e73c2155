"""Finding out what a file or folder holds."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from scrimmage.core.messages import encodable
from scrimmage.harness.record import Key, Record
from scrimmage.importers import chats, llmafia, who_and_when
from scrimmage.util.errors import InputError
from scrimmage.util.paths import read_limited
from scrimmage.util.text import file_text

MAX_BYTES = 500_000_000
MAX_FILES = 100_000
FORMATS = "OpenAI-style message lists, tau-bench results, Who&When runs or LLMafia games"


def read_logs(path: Path) -> list[Record]:
    """Every conversation in a file, or in the files under a folder."""
    if not path.exists():
        raise InputError(f"There is no {path}. Name a folder that compare wrote, or {FORMATS}.")
    records = list(_in_folder(path) if path.is_dir() else _in_file(path, None))
    if not records:
        raise InputError(f"{path} holds no conversation. Name a folder that compare wrote, or {FORMATS}.")
    uses: Counter[Key] = Counter()
    unique = []
    for record in records:  # Two files may use one id.
        summary = record.summary
        while uses[summary.key]:
            uses[summary.key] += 1
            summary = replace(summary, trial=summary.trial + uses[summary.key] - 1)
        uses[summary.key] = 1
        unique.append(replace(record, summary=summary))
    return unique


def _in_folder(folder: Path) -> Iterator[Record]:
    files = list(islice(folder.rglob("*"), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise InputError(f"{folder} holds over {MAX_FILES:,} files. Name the part of it that holds the logs.")
    for path in sorted(files, key=lambda path: (path.parent, len(path.name), path.name)):
        if (path.name == llmafia.DAY or path.suffix.lower() in (".json", ".jsonl")) and path.is_file():
            yield from _in_file(path, folder)


def _in_file(path: Path, folder: Path | None) -> list[Record]:
    """Nothing for JSON of some other kind, such as a manifest."""
    try:
        if path.name == llmafia.DAY:
            return [llmafia.read_game(path.parent, read_json(path.with_name("config.json")))]
        data = read_json(path)
        if isinstance(data, dict) and "history" in data:
            return [who_and_when.read_run(path, data)]
        if isinstance(data, list) and data and isinstance(data[0], dict) and "traj" in data[0]:
            return chats.read_tau(path, data)
        return chats.read_chats(path, data, team=encodable((folder.resolve().name if folder else path.stem) or "logs"))
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not as expected: {error}. Correct it, or move it away.") from None
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None


def read_json(path: Path) -> Any:
    """One JSON value, or a list of them if there is one on each line."""
    text = file_text(read_limited(path, MAX_BYTES), str(path))
    place = ""
    try:
        try:
            return _encodable(json.loads(text))
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
        values = []
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            place = f" on line {number}"
            values += [json.loads(line)] if line.strip() else []
        return _encodable(values)
    except (ValueError, RecursionError) as error:
        problem = getattr(
            error, "msg", "nested too deeply" if isinstance(error, RecursionError) else "a number is too large"
        )
        place = place or (f" on line {error.lineno}" if isinstance(error, json.JSONDecodeError) else "")
        raise InputError(f"{path} is not JSON{place} ({problem}). Correct it, or move it away.") from None


def _encodable(value: Any) -> Any:
    """Logs that were cut mid-emoji hold lone surrogates, which no store takes."""
    try:
        msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.loads(encodable(json.dumps(value, ensure_ascii=False)))
    return value
