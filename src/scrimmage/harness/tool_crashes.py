"""What a log shows of exceptions in the user's tools."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from scrimmage.core.events import Event, ToolResult
from scrimmage.harness.outside_causes import unmet_failure
from scrimmage.harness.record import Summary
from scrimmage.harness.scoring.score import Score
from scrimmage.util.secrets import shorten

TOOL_CRASH = "tool_crash"


def count_crashes(events: Sequence[Event]) -> dict[str, dict[str, int]]:
    """How many calls raised, by tool and then by the exception's type."""
    counts: dict[str, dict[str, int]] = {}
    for event in events:
        if isinstance(event, ToolResult) and event.crash:
            by_type = counts.setdefault(event.tool, {})
            by_type[event.crash.type] = by_type.get(event.crash.type, 0) + 1
    return counts


def total_crashes(episodes: Iterable[Summary]) -> dict[str, dict[str, int]]:
    totals: dict[str, dict[str, int]] = {}
    for episode in episodes:
        for tool, by_type in episode.tool_crashes.items():
            totals[tool] = dict(Counter(totals.get(tool)) + Counter(by_type))
    return totals


def unmet_crash(events: Sequence[Event]) -> ToolResult | None:
    """The first call that raised, and that did not succeed when it was made again."""
    return unmet_failure(events, lambda result: result.crash is not None)


def with_crash_as_reason(score: Score, events: Sequence[Event]) -> Score:
    """The score stands. If it is a failure, a tool's exception is named before what the checks found."""
    if score.value in (None, 1) or not (result := unmet_crash(events)) or not (crash := result.crash):
        return score
    cause = f"{result.tool} raised {crash.type}: {shorten(crash.message, 300)}".removesuffix(": ")
    then = score.reason and f"Then: {score.reason}. {score.detail}".strip()
    return score._replace(reason=TOOL_CRASH, detail="\n".join(filter(None, [cause, crash.advice, then])))


def reason_behind_crash(summary: Summary) -> str:
    """The reason that scoring gave, before `with_crash_as_reason` put a tool's exception first."""
    behind = re.search(r"^Then: (\w+)", summary.detail, re.MULTILINE) if summary.reason == TOOL_CRASH else None
    return behind[1] if behind else summary.reason
