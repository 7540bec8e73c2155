"""Milestones, and each action that helped or hindered its agent's own side. Talk is no action."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from scrimmage.analysis.coordination.findings import ReachedMilestone
from scrimmage.analysis.coordination.review import Review
from scrimmage.analysis.coordination.stances import Stance
from scrimmage.analysis.coordination.transcript import Act, Transcript, names
from scrimmage.harness.stop_condition import HAND_TO_HUMAN
from scrimmage.harness.wording import brief

MISTAKE = -2
"""The weight of a mistake, a flag or a change that had to be taken back."""
_WORLD = ("milestone", "sides", "vote", "transfer", "defect")


class Contribution(NamedTuple):
    event: int
    round: int
    agent: str
    weight: int
    text: str


def has_own_record(log: Transcript) -> bool:
    """The suite notes what counted, so its tools' calls need not stand for that."""
    return bool(log.notes(*_WORLD))


def useful_acts(log: Transcript, review: Review) -> list[Act]:
    """Calls that worked, were new and were not wrong."""
    first: dict[object, Act] = {}
    for act in () if has_own_record(log) else log.acts:
        if act.tool != HAND_TO_HUMAN and review.earns_credit(act):
            first.setdefault((act.step, act.result), act)
    return list(first.values())


def milestones(log: Transcript, review: Review, acts: list[Act]) -> list[ReachedMilestone]:
    """The suite's, or else each useful change that a tool made."""
    found = [_noted(log, event, data) for event, data in log.notes("milestone")]
    for act in filter(review.is_change, acts):
        undone = review.undoings.get(act.result_event)
        undone = undone if undone and review.earns_credit(undone) else None
        text = f"{(undone or act).tool} {brief((undone or act).call.arguments)}"
        found.append(ReachedMilestone(text, act.result_event, log.round_of(act.event), (act.agent,), bool(undone)))
    return sorted(found, key=lambda milestone: (milestone.round, milestone.event))


def lookups(log: Transcript, review: Review, acts: list[Act]) -> list[Contribution]:
    looks = (act for act in acts if not review.is_change(act))
    return [Contribution(act.event, log.round_of(act.event), act.agent, 1, f"called {act.tool}") for act in looks]


def _noted(log: Transcript, event: int, data: dict[str, Any]) -> ReachedMilestone:
    """A judge notes its milestones after the episode, and says where they belong."""
    if isinstance(data.get("event"), int) and 0 <= data["event"] < len(log.events):
        event, number = data["event"], log.round_of(data["event"])
    elif isinstance(data.get("round"), int):
        number = min(max(data["round"], 1), len(log.round_starts))
    else:
        number = log.round_of(event)
    side = None if data.get("side") is None else str(data["side"])
    return ReachedMilestone(
        str(data.get("text", "")), event, number, names(data.get("agents")), bool(data.get("undone")), side
    )


def deeds(
    log: Transcript, review: Review, acts: list[Act], reached: list[ReachedMilestone], stances: list[Stance]
) -> list[Contribution]:
    found = [
        Contribution(act.event, log.round_of(act.event), act.agent, MISTAKE, f"called {act.tool}, which was taken back")
        for act in review.repaired
    ]
    made = {act.result_event for act in acts} & review.undoings.keys()
    for milestone in reached:
        for agent in milestone.agents:
            is_own = milestone.side is None or log.sides.get(agent, milestone.side) == milestone.side
            weight = 2 if is_own != milestone.undone else -2
            if (
                milestone.undone
                and milestone.event in made
                and _was_asked(log, review.undoings[milestone.event], milestone)
            ):
                weight = 2
            text = f"{'undid' if milestone.undone else 'reached'}: {milestone.text}"
            found.append(Contribution(milestone.event, milestone.round, agent, weight, text))
    return [*found, *_toward_others(log, stances)]


def _was_asked(log: Transcript, done: Act, undoing: ReachedMilestone) -> bool:
    """The user spoke between a change and its undoing, and so may have changed their mind."""
    return log.turn_of(done.event) != log.turn_of(undoing.event)


def _toward_others(log: Transcript, stances: list[Stance]) -> Iterator[Contribution]:
    for stance in without_trades(log, stances):
        if weight := worth(log, stance):
            yield Contribution(stance.event, stance.round, stance.agent, weight, described(stance))


def without_trades(log: Transcript, stances: list[Stance]) -> list[Stance]:
    """A transfer that an opponent returns in the same round is neither help nor harm."""
    given = {(s.round, s.agent, s.target) for s in stances if s.kind == "transfer"}
    trades = {(number, a, b) for number, a, b in given if (number, b, a) in given and log.are_opponents(a, b)}
    return [s for s in stances if s.kind != "transfer" or (s.round, s.agent, s.target) not in trades]


def worth(log: Transcript, stance: Stance) -> int:
    """To the doer's own side. Without sides all are allies, and a vote is only an opinion."""
    is_hostile = log.are_opponents(stance.agent, stance.target)
    if stance.kind == "defect":
        return 0 if is_hostile else -2
    if stance.kind == "transfer" or (stance.kind == "vote" and {stance.agent, stance.target} <= log.sides.keys()):
        return -stance.sign if is_hostile else stance.sign
    return 0


def described(stance: Stance) -> str:
    if stance.kind == "vote":
        return f"voted {'for' if stance.sign > 0 else 'against'} {stance.target}"
    if stance.kind == "transfer":
        return f"gave {stance.topic or 'something'} to {stance.target}"
    return f"defected against {stance.target}" if stance.target else "defected"
