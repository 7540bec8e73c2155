"""What the page asks for. Each answer imports what only it needs, so that the first page comes quickly."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from scrimmage.core.events import ModelCall
from scrimmage.harness.record import Key, Summary
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.store import Store
from scrimmage.harness.task import TaskId
from scrimmage.util.errors import InputError

Json = dict[str, Any]


def sweep(store: Store, query: Mapping[str, str]) -> Json | None:
    """Every episode in brief, or nothing if the page already has this revision."""
    has_report = (store.folder / "report.html").is_file()
    revision = f"{store.revision()}-{has_report}"
    if query.get("revision") == revision:
        return None
    plan = store.setting("plan") or {}
    return {
        "revision": revision,
        "name": plan.get("suite") or store.folder.resolve().name,
        "setup": plan.get("setup", {}),
        "teams": plan.get("teams", []),
        "tasks": [str(task) for task in plan.get("tasks", [])],
        "tiny_model": plan.get("tiny_model", False),
        "has_report": has_report,
        "episodes": [_brief(summary) for summary in store.summaries()],
    }


def episode(store: Store, query: Mapping[str, str]) -> Json:
    from scrimmage.report.viewer.lanes import in_lanes

    summary = _find(store, query)
    return _brief(summary) | {"summary": summary} | in_lanes(store.events(summary.key))


def call(store: Store, query: Mapping[str, str]) -> Json:
    from scrimmage.report.viewer.requests import request_of

    events = store.events(_find(store, query).key)
    calls = {str(index): event for index, event in enumerate(events) if isinstance(event, ModelCall)}
    if not (chosen := calls.get(query.get("event", ""))):
        raise InputError("This episode has no such model call.")
    return request_of(events, chosen, store.prompt(chosen.prompt))


def coordination(store: Store, query: Mapping[str, str]) -> object:
    from scrimmage.analysis.coordination import analyze_episode
    from scrimmage.analysis.coordination.folder import judged_events

    summary = _find(store, query)
    return analyze_episode(summary, judged_events(store, summary.key))


def _brief(summary: Summary) -> Json:
    task = str(summary.task)
    return {
        "id": f"{quote(summary.team, safe='')}/{summary.distractors}/{quote(task, safe='')}/{summary.trial}",
        "team": summary.team,
        "distractors": summary.distractors,
        "task": task,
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
