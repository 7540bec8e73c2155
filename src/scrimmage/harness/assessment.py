"""Scoring a finished episode, for the first time or again with another judge."""

from collections.abc import Sequence
from typing import Any

import msgspec
import pydantic_core

from scrimmage.core.addresses import JUDGE, SYSTEM
from scrimmage.core.conversation import Conversation
from scrimmage.core.errors import AccessRefused, ProviderError, RunStopped, Status
from scrimmage.core.events import Event, ModelCall, NoteKind
from scrimmage.core.messages import encodable
from scrimmage.core.model import Model
from scrimmage.core.usage import total
from scrimmage.harness.record import Record, Summary, spent
from scrimmage.harness.scoring import checks
from scrimmage.harness.scoring.judge import UNREADABLE, Judge
from scrimmage.harness.scoring.score import Episode, Score, Scorer, measure, score
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.harness.tool_crashes import with_crash_as_reason
from scrimmage.util.errors import InputError

KEPT = NoteKind[dict[str, Any]]("kept_for_judges")
"""The kind of note that holds all that another judge needs besides the log."""
JUDGE_FAILED = "judge_failed"


async def assess(suite: Suite, episode: Episode, status: Status, ending: Score | None) -> dict[str, Any]:
    """The fields of a summary that scoring decides. `ending` is the score, if the way it ended decides that."""
    flags: list[str] = []
    basis = {"status": status, "ending": ending and ending[:3], "agents": episode.agents, "output": episode.output}
    try:
        result = ending or await score(episode, _scorers(suite, episode.task))
        for position, each in enumerate(suite.metrics if result.value is not None else ()):
            try:
                result = result._replace(metrics={**result.metrics, **await measure(episode, position, each)})
            except ProviderError as error:  # A score is not given up for a figure beside it.
                if isinstance(error, AccessRefused):
                    raise
                flags = [JUDGE_FAILED]
            except StateGone:  # It was not reached the first time, as the episode had no score.
                continue
    except InputError:
        raise
    except Exception as error:
        status, result = failure(error, status)
    if episode.judge.verdicts:
        basis["findings"] = episode.findings
        episode.judge.note(KEPT, _plain(basis), SYSTEM)
    result = with_crash_as_reason(result, episode.events)
    return outcome(status, result) | {"flags": (*flags, *([UNREADABLE] if episode.judge.unreadable else []))}


def failure(error: Exception, status: Status) -> tuple[Status, Score]:
    """A judge's provider or the suite's own code failed, which says nothing about the team."""
    if isinstance(error, RunStopped):
        return error.status, Score(None, error.reason, str(error))
    return status, Score(None, "suite_error", f"{type(error).__name__}: {error}")


def outcome(status: Status, result: Score) -> dict[str, Any]:
    reason, detail = ("", "") if result.value == 1 else (result.reason, encodable(result.detail))
    return {"status": status, "score": result.value, "reason": reason, "detail": detail, "metrics": {**result.metrics}}


def was_judged(events: Sequence[Event]) -> bool:
    return any(map(KEPT.matches, events))


async def judge_again(suite: Suite, task: Task, record: Record, model: Model) -> Record:
    """A copy in which this model is the judge. What rules found stands, so no environment is needed."""
    basis = KEPT.read(record.events)[0]
    conversation = Conversation(trial=record.summary.trial)
    log = conversation.log
    # A judge speaks after the team, so no position that an event holds is moved.
    log.events += [event for event in record.events if event.sender != JUDGE and not KEPT.matches(event)]
    judge = Judge(model, conversation)
    episode = Episode(task, log.events, _Gone(), basis["output"], judge, basis["agents"], basis["findings"])
    fields = await assess(suite, episode, basis["status"], basis["ending"] and Score(*basis["ending"]))
    fields["flags"] = (*(f for f in record.summary.flags if f not in (UNREADABLE, JUDGE_FAILED)), *fields["flags"])
    calls = [event for event in log.events if isinstance(event, ModelCall) and event.role == "judge"]
    summary: Summary = msgspec.structs.replace(
        record.summary, **fields, judge_usage=total(call.usage for call in calls), spent=spent(calls)
    )
    return Record(summary, log.events, record.prompts | log.prompts)


class StateGone(Exception):
    pass


class _Gone:
    def __getattr__(self, name: object) -> Any:
        raise StateGone("a stored episode has no `state`. Give the suite a snapshot, and read `episode.final_state`.")

    __getitem__ = __getattr__


def _scorers(suite: Suite, task: Task) -> list[Scorer]:
    return [checks.task_rules, *suite.scorers, *([checks.rubric] if task.rubric else [])]


def _plain(basis: dict[str, Any]) -> Any:
    try:
        return msgspec.json.decode(pydantic_core.to_json(basis, fallback=str, inf_nan_mode="null"))
    except ValueError:  # An answer can be any object, such as a picture's bytes.
        return msgspec.json.decode(pydantic_core.to_json(basis | {"output": None}, fallback=str))
