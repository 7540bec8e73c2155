"""Scoring a stored episode again from its log: its rule checks, or everything that a judge decides."""

import re
from typing import Any

import msgspec

from scrimmage.core.addresses import JUDGE, SYSTEM
from scrimmage.core.conversation import Conversation
from scrimmage.core.events import Event, ModelCall
from scrimmage.core.log import replies_to_user
from scrimmage.core.model import Model
from scrimmage.core.usage import total
from scrimmage.harness.assessment import JUDGE_FAILED, KEPT, NotStored, StateGone, assess, failure, outcome, score_task
from scrimmage.harness.record import Record, Summary, spent
from scrimmage.harness.scoring.checks import RULE_REASONS, WRITING_TOOLS, task_rules
from scrimmage.harness.scoring.judge import UNREADABLE, Judge
from scrimmage.harness.scoring.score import SCORER, Episode, Score
from scrimmage.harness.suite import Suite, tools_of
from scrimmage.harness.task import Task
from scrimmage.harness.tool_crashes import reason_behind_crash, with_crash_as_reason

NEEDS_JUDGE = "needs_judge"
NEEDS_PLAYING = "needs_playing"
_NO_STATE = "a stored episode has no `state`. Give the suite a snapshot, and read `episode.final_state`."
_NO_OUTPUT = "this stored episode has no `output`. Read `episode.replies`."
_MAY_BE_TYPED = re.compile(r"[-\d[{(]|(true|false|null|none)$|\w+[(=]", re.IGNORECASE)


async def check_again(suite: Suite, task: Task, record: Record) -> Record:
    """A copy with the task's rule checks redone. No model is called, and what scorers and judges found stands.

    Those never saw an episode that the rules had failed. If it now passes, they run on its log, and it is left
    unscored where they need a judge or the environment.
    """
    summary, basis = record.summary, _basis(suite, task, record)
    was_cut_short = summary.reason in (NEEDS_JUDGE, NEEDS_PLAYING)
    if basis["ending"] or (summary.score is None and not was_cut_short and not KEPT.read(record.events)):
        return record
    events = _with_writing_tools(suite, task, record.events)
    episode = _episode(task, events, basis, Judge())
    reason = reason_behind_crash(summary)
    try:
        if (result := await task_rules(episode)).value:
            if not (was_cut_short or (summary.score == 0 and reason in RULE_REASONS)):
                return record
            result = await score_task(suite, episode)
    except Exception as error:
        if reason == "missing_text" and suite.scorers and not task.phrases:  # A scorer gave it, as tau-bench's does.
            return record
        result = _unscored(error, episode)
    result = result._replace(metrics={**summary.metrics, **result.metrics})
    fields = outcome(basis["status"], with_crash_as_reason(result, events))
    return Record(msgspec.structs.replace(summary, **fields), events, record.prompts)


async def judge_again(suite: Suite, task: Task, record: Record, model: Model) -> Record:
    """A copy in which this model is the judge. What other scorers found stands, so no environment is needed."""
    basis = _basis(suite, task, record)
    conversation = Conversation(simulator_settings=suite.simulator_settings, trial=record.summary.trial)
    log = conversation.log
    # A judge speaks after the team, so no position that an event holds is moved.
    events = [event for event in record.events if event.sender != JUDGE and not KEPT.matches(event)]
    log.events += _with_writing_tools(suite, task, events)
    episode = _episode(task, log.events, basis, Judge(model, conversation))
    fields = await assess(suite, episode, basis["status"], basis["ending"] and Score(*basis["ending"]))
    fields["flags"] = (*(f for f in record.summary.flags if f not in (UNREADABLE, JUDGE_FAILED)), *fields["flags"])
    if not KEPT.read(record.events):  # No judge had a part in its figures.
        fields["metrics"] = record.summary.metrics | fields["metrics"]
    calls = [event for event in log.events if isinstance(event, ModelCall) and event.role == "judge"]
    summary: Summary = msgspec.structs.replace(
        record.summary, **fields, judge_usage=total(call.usage for call in calls), spent=spent(calls)
    )
    return Record(summary, log.events, record.prompts | log.prompts)


def _unscored(error: Exception, episode: Episode) -> Score:
    if episode.judge.verdicts:
        return Score(None, NEEDS_JUDGE, "It now passes the rule checks, and no judge has scored it.")
    if isinstance(error, StateGone):
        return Score(None, NEEDS_PLAYING, f"It now passes the rule checks, but a scorer cannot run: {error}")
    return failure(error, "ok")[1]


def _episode(task: Task, events: list[Event], basis: dict[str, Any], judge: Judge) -> Episode:
    output = basis.get("output", NotStored(_NO_OUTPUT))
    return Episode(task, events, NotStored(_NO_STATE), output, judge, basis["agents"], basis["findings"])


def _basis(suite: Suite, task: Task, record: Record) -> dict[str, Any]:
    """What was kept for another judge, or as much of that as the log shows."""
    if kept := KEPT.read(record.events):
        return kept[0] | {"findings": _renamed(kept[0]["findings"], task)}
    summary, replies = record.summary, replies_to_user(record.events)
    return {
        "status": summary.status,
        "ending": summary.status != "ok" and (summary.score, summary.reason, summary.detail),
        "agents": [member.name for member in suite.lineup_for(task).agents],
        "findings": {},
    } | ({"output": replies[-1]} if replies and not _MAY_BE_TYPED.match(replies[-1]) else {})


def _renamed(findings: dict[str, Any], task: Task) -> dict[str, Any]:
    """Version 0.1 kept the checks of calls and text too, as its first scorers."""
    old = [found for name, found in findings.items() if name.startswith("scorer ")]
    for reason in ("missing_call", "missing_text") if task.has_rules else ():
        old = old[1:] if old and old[0][1] == reason else old
    others = {name: found for name, found in findings.items() if not name.startswith("scorer ")}
    return others | {f"{SCORER} {position}": found for position, found in enumerate(old)}


def _with_writing_tools(suite: Suite, task: Task, events: list[Event]) -> list[Event]:
    """Today's marks replace the logged ones, for the tools that are at hand."""
    logged = next(reversed(WRITING_TOOLS.read(events)), [])
    at_hand = {item.name for item in tools_of(suite.lineup_for(task).agents)}
    writing = sorted({*suite.writing_tools(task), *(name for name in logged if name not in at_hand)})
    return events if writing == logged else [*events, WRITING_TOOLS.note(SYSTEM, writing)]
