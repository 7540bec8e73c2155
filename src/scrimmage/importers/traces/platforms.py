"""LangSmith's runs, and Langfuse's traces and observations."""

from collections.abc import Iterator
from typing import Any

from scrimmage.importers.chats.exchanges import metadata_of, seconds, session_of
from scrimmage.importers.chats.parts import first
from scrimmage.importers.json_stream import parsed
from scrimmage.importers.traces.span import Kind, LoggedSpan
from scrimmage.importers.unread import Unread

KINDS: dict[str, Kind] = {"llm": "model", "generation": "model", "tool": "tool"}
_ONLY_TRACES = ("observations", "htmlPath", "html_path", "bookmarked")


def is_langsmith(value: dict[str, Any]) -> bool:
    return "run_type" in value and ("inputs" in value or "trace_id" in value)


def is_langfuse(value: dict[str, Any]) -> bool:
    is_observation = ("traceId" in value or "trace_id" in value) and str(value.get("type")).isupper()
    is_trace = value.keys() >= {"id", "timestamp"} and not value.keys().isdisjoint(_ONLY_TRACES)
    return (is_observation and ("startTime" in value or "start_time" in value)) or is_trace


def read_langsmith(run: dict[str, Any], unread: Unread, trace: str = "", parent: str = "") -> Iterator[LoggedSpan]:
    extra = parsed(run.get("extra"))
    # Its own `session_id` names the project. A conversation's is in the metadata.
    metadata = metadata_of(run) | metadata_of(extra if isinstance(extra, dict) else {})
    span = LoggedSpan(
        trace=trace or str(first(run, "trace_id", "id") or unread.place),
        id=str(run.get("id") or unread.place),
        kind=KINDS.get(str(run["run_type"]), "other"),
        time=seconds(run.get("start_time")),
        parent=parent or str(run.get("parent_run_id") or ""),
        session=session_of(metadata),
        agent=str(metadata.get("lc_agent_name") or ""),
        place=unread.place,
        metadata={key: run[key] for key in ("name", "tags") if run.get(key)} | metadata,
    )
    _fill(span, run.get("name"), run.get("inputs"), run.get("outputs"), run.get("error"), unread)
    yield span
    for child in _objects(run.get("child_runs")):
        yield from read_langsmith({"run_type": "", **child}, unread, span.trace, span.id)


def read_langfuse(row: dict[str, Any], unread: Unread, trace: str = "") -> Iterator[LoggedSpan]:
    labels = {key: row[key] for key in ("name", "tags", "userId", "user_id", "environment") if row.get(key)}
    span = LoggedSpan(
        trace=trace or str(first(row, "traceId", "trace_id", "id")),
        id=str(row.get("id") or unread.place),
        kind=KINDS.get(str(row.get("type")).lower(), "other"),
        time=seconds(first(row, "startTime", "start_time", "timestamp")),
        parent=str(first(row, "parentObservationId", "parent_observation_id") or ""),
        session=session_of(row),
        agent=str(row.get("name") or "") if row.get("type") == "AGENT" else "",
        place=unread.place,
        metadata=labels | metadata_of(row),
    )
    error = row.get("level") == "ERROR" and (first(row, "statusMessage", "status_message") or True)
    _fill(span, row.get("name"), row.get("input"), row.get("output"), error, unread)
    yield span
    for observation in _objects(row.get("observations")):
        yield from read_langfuse(observation, unread, span.trace)


def _fill(span: LoggedSpan, name: Any, given: Any, returned: Any, error: Any, unread: Unread) -> None:
    if span.kind == "tool":
        span.read_tool(name, given, returned, error, unread)
    elif span.kind == "model" or not span.parent:
        span.read(given, returned, unread)


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
