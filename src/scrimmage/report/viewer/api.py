"""What the page asks for. Each answer imports what only it needs, so that the first page comes quickly."""

import re
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from scrimmage.core.events import ModelCall
from scrimmage.harness.record import Key, Summary
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.store import Store
from scrimmage.harness.sweep_state import SweepState
from scrimmage.harness.task import TaskId
from scrimmage.report.formatting import percent
from scrimmage.util.errors import InputError

if TYPE_CHECKING:
    from scrimmage.report.viewer.search_index import SearchIndex

Json = dict[str, Any]


def sweep(store: Store, query: Mapping[str, str]) -> Json | None:
    """Every episode in brief, or nothing if the page already has this revision."""
    from scrimmage.analysis.failures.findings import FILE_NAME

    state, findings = SweepState.read(store), store.folder / FILE_NAME
    replayed = findings.stat().st_mtime_ns if findings.exists() else 0
    revision = f"{store.revision()}-{zlib.crc32(repr(state).encode())}-{replayed}"
    if query.get("revision") == revision:
        return None
    plan, summaries = store.setting("plan") or {}, store.summaries()
    is_search = bool(store.setting("search"))
    return {
        "revision": revision,
        "name": plan.get("suite") or store.folder.resolve().name,
        "setup": plan.get("setup", {}),
        "teams": plan.get("teams", []),
        "tasks": [str(task) for task in plan.get("tasks", [])],
        "tiny_model": plan.get("tiny_model", False),
        "has_report": bool(summaries),
        "state": state.of_a_search(len(summaries)) if state and is_search else state,
        "is_search": is_search,
        "replayed": str(replayed),
        "scores": _scores(summaries),
        "episodes": [_brief(summary) for summary in summaries],
    }


def search(index: "SearchIndex", store: Store, query: Mapping[str, str]) -> Json:
    from scrimmage.analysis.failures.causes import TITLES

    asked = [query.get(name, "") for name in ("search", "tool", "cause")]
    found = index.search(store, *asked)
    return {
        "ids": list(map(_id, found.keys)) if any(asked) else None,
        "tools": sorted(found.tools.items()),
        "causes": [(cause, count, TITLES.get(cause, cause)) for cause, count in found.causes.most_common()],
        "read": found.read,
        "unread": found.unread,
        "damaged": found.damaged,
    }


def hits(store: Store, query: Mapping[str, str]) -> list[Json]:
    from scrimmage.report.viewer.hits import find_hits

    events = store.events(_find(store, query).key)
    return [hit._asdict() for hit in find_hits(events, query.get("search", ""), query.get("tool", ""))]


def episode(store: Store, query: Mapping[str, str]) -> Json:
    from scrimmage.report.viewer.blame import blame_of
    from scrimmage.report.viewer.lanes import in_lanes

    summary = _find(store, query)
    events = store.events(summary.key)
    return _brief(summary) | {"summary": summary, "blame": blame_of(store, summary, events)} | in_lanes(events)


def call(store: Store, query: Mapping[str, str]) -> Json:
    from scrimmage.report.viewer.requests import answer_of, request_of

    events = store.events(_find(store, query).key)
    calls = {str(index): event for index, event in enumerate(events) if isinstance(event, ModelCall)}
    if not (chosen := calls.get(query.get("event", ""))):
        raise InputError("This episode has no such model call.")
    return request_of(events, chosen, store.prompt(chosen.prompt)) | answer_of(events, int(query["event"]), chosen)


def coordination(store: Store, query: Mapping[str, str]) -> object:
    from scrimmage.analysis.coordination import analyze_episode
    from scrimmage.analysis.coordination.folder import judged_events

    summary = _find(store, query)
    return analyze_episode(summary, judged_events(store, summary.key), store.prompt)


def report(store: Store) -> str:
    """Of the episodes as they now are. The folder's report.html may be older, or missing while a sweep runs."""
    from scrimmage.analysis.comparison import read_comparison
    from scrimmage.report.html import render_report

    return render_report(read_comparison(store))


def _scores(summaries: Sequence[Summary]) -> list[Json]:
    """As in the report, a team's score is the mean over tasks of the mean over trials."""
    cells: defaultdict[tuple[str, int], defaultdict[TaskId, list[float]]] = defaultdict(lambda: defaultdict(list))
    for each in summaries:
        if each.score is not None:
            cells[each.team, each.distractors][each.task].append(each.score)
    return [
        {"team": team, "distractors": level, "score": percent(fmean(map(fmean, tasks.values()))), "tasks": len(tasks)}
        for (team, level), tasks in cells.items()
    ]


def _id(key: Key) -> str:
    return f"{quote(key.team, safe='')}/{key.distractors}/{quote(str(key.task), safe='')}/{key.trial}"


def _brief(summary: Summary) -> Json:
    return {
        "id": _id(summary.key),
        "team": summary.team,
        "distractors": summary.distractors,
        "task": str(summary.task),
        "trial": summary.trial,
        "outcome": _outcome(summary),
        "score": summary.score,
        "reason": summary.reason,
        "flags": summary.flags,
        "tags": summary.tags,
        "calls": summary.usage.model_calls,
        "tokens": summary.usage.tokens,
        "seconds": summary.seconds,
    }


def _outcome(summary: Summary) -> str:
    if summary.score is not None:
        return "passed" if summary.score >= PASS else "partial" if summary.score else "failed"
    # A served conversation has no score, and nothing went wrong in it.
    is_sound = summary.status == "paused" or (summary.status == "ok" and not summary.reason)
    return "unscored" if is_sound else "error"


def _find(store: Store, query: Mapping[str, str]) -> Summary:
    name = query.get("id", "")
    if parts := re.fullmatch(r"([^/]*)/(\d{1,9})/([^/]*)/(\d{1,9})", name):
        team, distractors, task, trial = map(unquote, parts.groups())
        is_number = re.fullmatch(r"-?\d{1,19}", task) and abs(int(task)) < 1 << 63
        task_ids: list[TaskId] = [task, int(task)] if is_number else [task]
        for task_id in task_ids:
            if summary := store.summary(Key(team, int(distractors), task_id, int(trial))):
                return summary
    raise InputError(f"This folder has no episode {name[:200]}. If a sweep is running, it may not have ended yet.")
