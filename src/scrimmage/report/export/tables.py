"""A row for each episode, as JSON Lines, CSV or Parquet."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

import msgspec

from scrimmage.harness.record import Split, Summary
from scrimmage.harness.store import Store
from scrimmage.report.formatting import printable
from scrimmage.util.extras import require

_USAGE = ("model_calls", "input_tokens", "cached_tokens", "output_tokens", "cost")
_TEXT = ("team", "status", "reason", "detail", "flags", "tags")
# Where the list separator is a semicolon, a spreadsheet also starts a cell in the middle of ours.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\n]))(?=[ \"]{0,64}[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=\s)")


def row(episode: Summary) -> dict[str, Any]:
    fields = ("team", "distractors", "task", "trial", "status", "score", "reason", "detail")
    values = {name: getattr(episode, name) for name in fields}
    for prefix, usage in (("", episode.usage), ("user_", episode.user_usage), ("judge_", episode.judge_usage)):
        values |= {prefix + name: getattr(usage, name) for name in _USAGE}
    values |= {f"{purpose}_tokens": getattr(episode.split, purpose, None) for purpose in Split.__struct_fields__}
    return values | {name: getattr(episode, name) for name in ("seconds", "routed", "flags", "tags", "metrics")}


def jsonl(episodes: Sequence[Summary], logs: Store | None = None) -> Iterator[bytes]:
    for episode in episodes:
        events = {"events": msgspec.to_builtins(logs.events(episode.key))} if logs else {}
        yield json.dumps(row(episode) | events).encode() + b"\n"


def as_csv(episodes: Sequence[Summary]) -> bytes:
    columns = _columns(episodes)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows(map(_inert, values) for values in zip(*columns.values(), strict=True))
    return text.getvalue().encode()


def parquet(episodes: Sequence[Summary]) -> bytes:
    require("Parquet", "parquet", "pyarrow")
    arrow, writer = import_module("pyarrow"), import_module("pyarrow.parquet")
    columns = _columns(episodes)
    # Types are stated, so that a column in which every value is missing still has one.
    types = dict.fromkeys(columns, "float64") | dict.fromkeys(_TEXT, "string") | {"routed": "bool"}
    types |= {name: "int64" for name in row(episodes[0]) if name.endswith(("_tokens", "_calls"))}
    types |= dict.fromkeys(("distractors", "task", "trial"), "int64")
    if any(isinstance(task, str) for task in columns["task"]):
        types["task"], columns["task"] = "string", [str(task) for task in columns["task"]]
    file = io.BytesIO()
    writer.write_table(arrow.table(columns, schema=arrow.schema(types.items())), file)
    return file.getvalue()


def _columns(episodes: Sequence[Summary]) -> dict[str, list[Any]]:
    rows = [row(episode) for episode in episodes]
    columns = {name: [each[name] for each in rows] for name in rows[0] if name != "metrics"}
    for name in ("flags", "tags"):
        columns[name] = [", ".join(items) for items in columns[name]]
    metrics = dict.fromkeys(name for episode in episodes for name in episode.metrics)
    return columns | {f"metrics.{name}": [episode.metrics.get(name) for episode in episodes] for name in metrics}


def _inert(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    return _FORMULA.sub("'", printable(value.replace("\r\n", "\n"))) if isinstance(value, str) else value
