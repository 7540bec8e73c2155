"""The coordination curve. Only actions raise it, and it falls in every round that holds a mistake.

Whether a message was used depends on actions alone, so talk is never a gain, whatever it says.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from scrimmage.analysis.coordination.contributions import MISTAKE, Contribution
from scrimmage.analysis.coordination.findings import CurvePoint, Mistake, ReachedMilestone
from scrimmage.analysis.coordination.stances import Stance
from scrimmage.analysis.coordination.transcript import Speech, Transcript
from scrimmage.analysis.coordination.work_flags import repeats
from scrimmage.core.addresses import is_within
from scrimmage.harness.wording import terms

START = 0.5
INERTIA = 2
"""The past weighs as much as this many of a round's gains and costs."""
REACH = 200
"""How many later actions are searched for a message's use."""


class Uptake(NamedTuple):
    """An action or a reply to the user, in which a message can be found again."""

    event: int
    agent: str
    terms: frozenset[str]


def used_messages(log: Transcript, reached: list[ReachedMilestone], stances: list[Stance]) -> dict[int, int]:
    """From each message that was taken up, to the event that took it up."""
    if not log.talk:
        return {}
    uptakes = [Uptake(act.event, act.agent, terms(f"{act.tool} {act.call.arguments}")) for act in log.acts]
    uptakes += [Uptake(reply.event, reply.agent, reply.terms) for reply in log.replies]
    uptakes += [Uptake(s.event, s.agent, terms(f"{s.kind} {s.target} {s.topic}")) for s in stances]
    uptakes += [Uptake(milestone.event, "", terms(milestone.text)) for milestone in reached]
    uptakes.sort(key=lambda uptake: uptake.event)
    positions = [uptake.event for uptake in uptakes]
    targets = terms(" ".join(stance.target for stance in stances))
    used = {milestone.event: milestone.event for milestone in reached}
    for speech in log.talk:
        start = bisect_right(positions, speech.event)
        for uptake in uptakes[start : start + REACH]:
            if not speech.terms.isdisjoint(uptake.terms) and _takes_up(log, speech, uptake, targets):
                used[speech.event] = uptake.event
                break
    return used


def _takes_up(log: Transcript, speech: Speech, uptake: Uptake, targets: frozenset[str]) -> bool:
    shared = speech.terms & uptake.terms
    if uptake.agent == speech.agent and "?" not in speech.text:
        return False
    if uptake.agent and log.round_of(uptake.event) > log.round_of(speech.event) + 1:
        is_answer = any(reply.event == uptake.event for reply in log.replies)
        if not (is_answer and log.turn_of(uptake.event) == log.turn_of(speech.event)):
            return False
    is_specific = any(term in targets or (len(term) > 2 and not term.isalpha()) for term in shared)
    return is_specific or len(shared) >= min(2, len(speech.terms))


def waste(log: Transcript, used: dict[int, int]) -> Iterator[Contribution]:
    """Messages to allies that were repeated or never used, repeated calls, and handoffs that led to nothing."""
    heard: set[object] = set()
    for speech in log.talk:
        if any(log.are_opponents(speech.agent, listener) for listener in speech.to):
            continue
        number, news = log.round_of(speech.event), {(log.turn_of(speech.event), to, speech.terms) for to in speech.to}
        if news <= heard or speech.event not in used:
            what = "said what had been said" if news <= heard else "sent a message that nobody used"
            yield Contribution(speech.event, number, speech.agent, -1, what)
        heard |= news
    for run in repeats(log):
        yield from (
            Contribution(act.event, log.round_of(act.event), act.agent, -1, f"repeated {act.tool}") for act in run[1:]
        )
    handoffs = [each for each in log.passes if each.task is None]
    called = [act.event for act in log.acts]
    for each, following in pairwise(handoffs):
        between = log.acts[bisect_right(called, each.event) : bisect_right(called, following.event)]
        is_idle = not any(is_within(act.address, each.address) for act in between)
        if is_idle and log.round_of(each.event) == log.round_of(following.event) and each.to not in log.coordinators:
            yield Contribution(each.event, log.round_of(each.event), each.agent, -1, f"passed to {each.to} in vain")


def with_mistakes(entries: list[Contribution], mistakes: list[Mistake]) -> list[Contribution]:
    """A round with a mistake loses its gains, or enough other work would hide the fall."""
    spoiled = {each.round for each in mistakes}
    kept = [entry for entry in entries if entry.weight < 0 or entry.round not in spoiled]
    return [*kept, *(Contribution(each.event, each.round, each.agent, MISTAKE, each.text) for each in mistakes)]


def curve(log: Transcript, entries: list[Contribution]) -> tuple[CurvePoint, ...]:
    rounds: defaultdict[int, list[Contribution]] = defaultdict(list)
    for entry in entries:
        rounds[entry.round].append(entry)
    ratings = {data.get("round"): data for _, data in log.notes("coordination") if isinstance(data.get("round"), int)}
    points, values = [], by_side(log, [])
    for number in range(1, len(log.round_starts) + 1):
        here = rounds[number]
        values = by_side(log, here, values)
        gains, costs = (tuple(sorted({e.event for e in here if sign * e.weight > 0})) for sign in (1, -1))
        rated = [ratings.get(number, {}).get(name) for name in ("communication", "planning")]
        communication, planning = (rating if isinstance(rating, int | float) else None for rating in rated)
        sides = values if log.sides else {}
        points.append(CurvePoint(number, fmean(values.values()), gains, costs, sides, communication, planning))
    return tuple(points)


def by_side(log: Transcript, entries: list[Contribution], before: dict[str, float] | None = None) -> dict[str, float]:
    """Each side's value after the entries. Without sides, everyone is on one that has no name."""
    after = {}
    for side in dict.fromkeys(log.sides.values()) or [""]:
        weights = [entry.weight for entry in entries if log.sides.get(entry.agent, "") == side]
        past = INERTIA * (before[side] if before else START)
        after[side] = (past + sum(max(weight, 0) for weight in weights)) / (INERTIA + sum(map(abs, weights)))
    return after
