"""`whatif`: rerun a stored episode from a step, with one thing changed and with nothing changed."""

import dataclasses
import math
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from scrimmage.agents.agent import Agent
from scrimmage.analysis.stats.intervals import score_interval
from scrimmage.core.addresses import JUDGE, USER, USER_TOOLS
from scrimmage.core.events import Event, Message, ModelCall
from scrimmage.core.messages import encodable
from scrimmage.core.model import Reply
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.replay.recorded_replies import Calls, RecordedReply, replies_in
from scrimmage.experiment.replay.replayer import BranchPoint, Replayer, drift, speakers
from scrimmage.experiment.replay.setup import find_episode, prepare_again
from scrimmage.harness.record import Key, Record, spent
from scrimmage.harness.store import Store
from scrimmage.harness.sweep import Sweep
from scrimmage.harness.task import TaskId
from scrimmage.report.formatting import printable
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import run_to_end

MOST_TRIALS = 1000


@dataclass(frozen=True)
class Reruns:
    scores: list[float | None]
    """By trial. None where the fault was not the team's."""
    score: float | None
    low: float | None
    high: float | None
    failures: dict[str, int]
    model_calls: int
    """Those that were really made, the user's and the judge's included."""
    cost: float | None


@dataclass(frozen=True)
class WhatIf:
    team: str
    distractors: int
    task: TaskId
    trial: int
    step: int
    change: str | None
    stored_score: float | None
    replayed_calls: int
    """In each rerun."""
    unchanged: Reruns
    changed: Reruns | None
    notes: list[str]
    difference: float | None = None
    """Changed less unchanged."""
    low: float | None = None
    high: float | None = None
    verdict: str | None = None


def whatif(
    folder: Path | str,
    *,
    team: str | None = None,
    task: TaskId | None = None,
    trial: int | None = None,
    distractors: int | None = None,
    step: int = 0,
    mute: str | None = None,
    replace: str | None = None,
    calls: Calls = (),
    trials: int = 10,
    **settings: Any,
) -> WhatIf:
    """Test blame by experiment. The folder is only read, but the episode's tools really run again.

    Args:
        team: With `task`, `trial` and `distractors`, picks the episode. Each is needed where there are several.
        step: A position in the episode's log. Replies before it are replayed, at no cost.
        mute: An agent that says nothing and calls nothing from that step on.
        replace: The text to put in place of the message at that step.
        calls: The tool calls to put in its place, as (name, arguments).
        trials: Reruns with the change, and as many without.
        **settings: Those of `compare` that a folder cannot hold, such as `suite`, `agents` and model objects.
    """
    replacing = replace is not None or bool(calls)
    if mute is not None and replacing:
        raise InputError("One change is tested at a time. Give --mute or a replacement, and not both.")
    if type(trials) is not int or not 1 <= trials <= MOST_TRIALS:
        raise InputError(f"--trials cannot be {trials!r}. Give a whole number from 1 to {MOST_TRIALS:,}.")
    with Store(Path(folder).expanduser()) as store:
        episode = find_episode(store, team=team, task=task, distractors=distractors, trial=trial)
        key, events = episode.key, store.events(episode.key)
        last = max((index for index, event in enumerate(events) if event.sender != JUDGE), default=0)
        if type(step) is not int or not 0 <= step <= last:
            raise InputError(f"--step cannot be {step!r}. This episode has steps 0 to {last}.")
        prepared, notes = prepare_again(store, key, settings, named=team is not None)
    replayer, replies = Replayer(prepared, key), replies_in(events)
    cut = next((recorded.call for recorded in replies if recorded.step == step), step)
    branches, change = (
        [BranchPoint(prepared.task(key), [each for each in replies if each.call < cut])],
        None,
    )
    if mute is not None:
        agents = [member.name for member in replayer.team.walk() if isinstance(member, Agent)]
        if mute not in (known := dict.fromkeys(speakers(replies) + agents)):
            raise InputError.unknown("agent", mute, known)
        branches.append(dataclasses.replace(branches[0], muted=mute))
        change = f"{mute} is muted"
    elif replacing:
        branches = _replaced(branches[0], events, replies, step, encodable(replace or ""), calls)
        change = "the message is replaced"
    for member in replayer.team.walk():
        if member.opaque and member.name in (mute, *(event.agent for event in events[:cut])):
            raise InputError(f"{member.name} runs outside scrimmage, so it can be neither replayed nor muted.")
    arms, stopped = run_to_end(_play(prepared, replayer, branches, trials))
    result = WhatIf(
        **msgspec.structs.asdict(key),
        step=step,
        change=change,
        stored_score=episode.score,
        replayed_calls=len(branches[0].replies),
        unchanged=_summed(arms[0]),
        changed=_summed(arms[1]) if change else None,
        notes=notes + drift(events, cut, arms[0][0]) + ([f"The reruns stopped early. {stopped}"] if stopped else []),
    )
    return _with_difference(result)


def steps(folder: Path | str, **which: object) -> list[dict[str, Any]]:
    """The messages of an episode that can be replaced."""
    with Store(Path(folder).expanduser()) as store:
        events = store.events(find_episode(store, **which).key)
    said: dict[int, Message | Reply] = dict(_from_user(events))
    said |= {recorded.step: recorded.reply for recorded in replies_in(events) if isinstance(recorded.reply, Reply)}
    return [
        {
            "step": step,
            "agent": events[step].agent,
            "text": said[step].text,
            "calls": [f"{call.name} {call.arguments}" for call in said[step].calls],
        }
        for step in sorted(said)
    ]


def _from_user(events: Sequence[Event]) -> list[tuple[int, Message]]:
    return [(i, e) for i, e in enumerate(events) if isinstance(e, Message) and e.sender == USER and e.audience]


def _replaced(
    before: BranchPoint, events: Sequence[Event], replies: list[RecordedReply], step: int, text: str, calls: Calls
) -> list[BranchPoint]:
    """The episode with its own message at the step and with the new one, so that nothing else differs."""
    if not (text.strip() or calls):
        raise InputError("The replacement is empty. To silence an agent, use --mute.")
    user_has_tools = any(event.sender == USER_TOOLS for event in events)
    if calls and events[step].sender == USER and not user_has_tools:
        raise InputError(f"Step {step} is the user's, who has no tools. Leave out --call.")
    recorded = next((recorded for recorded in replies if step in (recorded.call, recorded.step)), None)
    if recorded and isinstance(recorded.reply, Reply):
        new = recorded.replaced(text, calls)
        return [BranchPoint(before.task, [*before.replies, each]) for each in (recorded, new)]
    turns = [index for index, _ in _from_user(events)]
    if step not in turns or not before.task.messages:
        raise InputError(f"Step {step} is no message of an agent or the user. See those with --list.")
    messages = [text if turn == turns.index(step) else each for turn, each in enumerate(before.task.messages)]
    return [before, BranchPoint(dataclasses.replace(before.task, input=messages), before.replies)]


async def _play(
    prepared: PreparedExperiment, replayer: Replayer, branches: list[BranchPoint], trials: int
) -> tuple[list[list[Record]], str]:
    """The reruns of each branch, and why they stopped short if they did."""
    models = prepared.models
    if prepared.experiment.progress:
        names = ", ".join(dict.fromkeys(model.name for model in models))
        print(printable(f"Playing {trials * len(branches)} reruns with {names}."), file=sys.stderr)
    for model in models:
        await model.check()
    keys = [Key(str(arm), 0, 0, trial) for trial in range(trials) for arm in range(len(branches))]

    async def rerun(key: Key) -> Record:
        record = await replayer.play(branches[int(key.team)], key.trial)
        summary = msgspec.structs.replace(record.summary, **msgspec.structs.asdict(key))
        return msgspec.structs.replace(record, summary=summary)

    with TemporaryDirectory() as scratch, Store(scratch, write=True) as store:
        async with Sweep(rerun, store, concurrency=prepared.concurrency) as sweep:
            await sweep.play(keys[:1])  # Alone, so that an episode which cannot be replayed costs little.
            played = [Record(each, store.events(each.key), {}) for each in await sweep.results(keys) if each]
    arms = [[record for record in played if record.summary.team == str(arm)] for arm in range(len(branches))]
    return arms, sweep.stopped if len(played) < len(keys) else ""


def _summed(records: list[Record]) -> Reruns:
    scores = [record.summary.score for record in records]
    known = [[score] for score in scores if score is not None]
    live = [e for record in records for e in record.events if isinstance(e, ModelCall) and not e.replayed]
    failures = Counter(record.summary.reason for record in records if record.summary.reason)
    score, low, high = score_interval(known) if known else (None, None, None)
    return Reruns(scores, score, low, high, dict(failures), len(live), spent(live))


def _with_difference(result: WhatIf) -> WhatIf:
    """Newcombe's interval, which joins those of two independent samples."""
    a, b = result.changed, result.unchanged
    if a is None or a.score is None or b.score is None:
        return result
    assert a.low is not None and a.high is not None and b.low is not None and b.high is not None
    difference = a.score - b.score
    low = difference - math.hypot(a.score - a.low, b.high - b.score)
    high = difference + math.hypot(a.high - a.score, b.score - b.low)
    verdict = "better" if low > 0 else "worse" if high < 0 else "undecided"
    return dataclasses.replace(result, difference=difference, low=low, high=high, verdict=verdict)
