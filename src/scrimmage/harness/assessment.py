"""Scoring a finished episode."""

from collections.abc import Sequence
from typing import Any

import msgspec
import pydantic_core

from scrimmage.core.addresses import SYSTEM
from scrimmage.core.errors import AccessRefused, ProviderError, RunStopped, Status
from scrimmage.core.events import Event, NoteKind
from scrimmage.core.messages import encodable
from scrimmage.harness.scoring import checks
from scrimmage.harness.scoring.judge import UNREADABLE
from scrimmage.harness.scoring.recorded_reply import recorded_reply
from scrimmage.harness.scoring.score import Episode, Score, measure, score
from scrimmage.harness.suite import Suite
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
        result = ending or await score_task(suite, episode)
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
        basis = {name: value for name, value in basis.items() if type(value) is not NotStored}
        basis["findings"] = episode.findings
        episode.judge.note(KEPT, _plain(basis), SYSTEM)
    result = with_crash_as_reason(result, episode.events)
    return outcome(status, result) | {"flags": (*flags, *([UNREADABLE] if episode.judge.unreadable else []))}


async def score_task(suite: Suite, episode: Episode) -> Score:
    """The rule checks come first, so that no scorer or judge is asked about an episode that they fail."""
    if not (rules := await checks.task_rules(episode)).value:
        return rules
    if suite.compares_replies(episode.task):
        return await score(episode, [recorded_reply])
    return await score(episode, [*suite.scorers, *([checks.rubric] if episode.task.rubric else [])])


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


class StateGone(Exception):
    pass


class NotStored:
    """Stands for what a stored episode lacks. Any use of it raises, so that no scorer takes it for a value."""

    def __init__(self, message: str) -> None:
        self._message = message

    def __getattr__(self, *arguments: object) -> Any:
        raise StateGone(self._message)

    __getitem__ = __eq__ = __lt__ = __gt__ = __le__ = __ge__ = __len__ = __float__ = __str__ = __hash__ = __getattr__
    __class__ = property(__getattr__)  # What `isinstance` asks.


def _plain(basis: dict[str, Any]) -> Any:
    try:
        return msgspec.json.decode(pydantic_core.to_json(basis, fallback=str, inf_nan_mode="null"))
    except ValueError:  # An answer can be any object, such as a picture's bytes.
        return msgspec.json.decode(pydantic_core.to_json(basis | {"output": None}, fallback=str))
