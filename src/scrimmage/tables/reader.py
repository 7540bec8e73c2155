"""A file's rows, whatever its format."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from scrimmage.tables import limits
from scrimmage.tables.columns import Columns
from scrimmage.tables.row import Row
from scrimmage.util.errors import InputError
from scrimmage.util.paths import read_limited

FORMATS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "delimited",  # Excel's ending for tab-separated text.
    ".xlsx": "workbook",
    ".json": "json_file",
    ".jsonl": "json_file",
    ".ndjson": "json_file",
    ".yaml": "yaml_file",
    ".yml": "yaml_file",
    ".parquet": "parquet_file",
}
"""The module that reads each ending. It is imported on first use, with its libraries."""


def read_table(path: Path, columns: Columns, suffixes: Sequence[str]) -> list[Row]:
    suffix = path.suffix.lower()
    if suffix not in suffixes:
        raise InputError(f"Cannot read {columns.subject} from {path.name}. Save it as one of: {', '.join(suffixes)}.")
    data = read_limited(path, limits.MAX_BYTES)
    reader = import_module(f"{__package__}.{FORMATS[suffix]}")
    rows = list(reader.read(data, path.name, columns))
    if not rows:
        raise InputError(f"{path.name} has no {columns.subject}. Add at least one row.")
    return rows
