"""Round by round: who communicated, planned, acted, persuaded or changed course, and what that led to."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from scrimmage.analysis.coordination.findings import (
    Link,
    Move,
    MoveKind,
    ReachedMilestone,
    Shape,
    SideSwitch,
    TimelineRound,
)
from scrimmage.analysis.coordination.protocol import Contact
from scrimmage.analysis.coordination.stances import Stance
from scrimmage.analysis.coordination.transcript import Act, Transcript, names
from scrimmage.core.events import Note

Step = tuple[int, str, MoveKind]
_PLANS = ("assignments", "own_plan", "plan")


def timeline(
    log: Transcript,
    reached: list[ReachedMilestone],
    stances: list[Stance],
    switches: list[SideSwitch],
    contacts: list[list[Contact]],
    shapes: list[tuple[Shape | None, bool]],
) -> tuple[TimelineRound, ...]:
    steps = sorted({*_plain_steps(log, stances), *_changes(log, stances, switches), *_persuasion(log, stances)})
    positions = [step[0] for step in steps]
    ends = [start - 1 for start in log.round_starts[1:]] + [len(log.events) - 1]

    def moves(after: int, until: int) -> tuple[Move, ...]:
        return _grouped(steps[bisect_right(positions, after) : bisect_right(positions, until)])

    by_round: defaultdict[int, list[ReachedMilestone]] = defaultdict(list)
    since = latest = -1
    for milestone in reached:
        at = min(milestone.event, ends[milestone.round - 1])
        # Milestones with nothing done between them came of the same moves.
        since, latest = latest if moves(latest, at) else since, at
        by_round[milestone.round].append(replace(milestone, before=moves(since, at)))
    return tuple(
        TimelineRound(number, first, last, tuple(by_round[number]), moves(first - 1, last), _links(talk), *shape)
        for number, (first, last, talk, shape) in enumerate(
            zip(log.round_starts, ends, contacts, shapes, strict=False), 1
        )
    )


def _grouped(steps: Iterable[Step]) -> tuple[Move, ...]:
    events: defaultdict[tuple[str, MoveKind], list[int]] = defaultdict(list)
    for event, agent, kind in steps:
        events[agent, kind].append(event)
    return tuple(Move(agent, kind, tuple(found)) for (agent, kind), found in events.items())


def _links(contacts: list[Contact]) -> tuple[Link, ...]:
    events: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for event, sender, to in contacts:
        events[sender, to].append(event)
    return tuple(Link(sender, to, tuple(found)) for (sender, to), found in events.items())


def _plain_steps(log: Transcript, stances: list[Stance]) -> Iterator[Step]:
    yield from ((speech.event, speech.agent, "communicated") for speech in log.speeches)
    yield from ((each.event, each.agent, "planned") for each in log.passes)
    yield from ((at, e.agent, "planned") for at, e in enumerate(log.events) if type(e) is Note and e.kind in _PLANS)
    yield from ((act.event, act.agent, "acted") for act in log.acts)
    yield from ((stance.event, stance.agent, "acted") for stance in stances if stance.kind != "said")


def _changes(log: Transcript, stances: list[Stance], switches: list[SideSwitch]) -> Iterator[Step]:
    """It tried another way after an error, left a group, or turned on or to someone."""
    last_act: dict[str, Act] = {}
    for act in log.acts:
        if (before := last_act.get(act.agent)) and before.failed and before.step != act.step:
            yield act.event, act.agent, "changed_course"
        last_act[act.agent] = act
    signs: dict[tuple[str, str], int] = {}
    for stance in stances:
        if signs.get((stance.agent, stance.target), stance.sign) != stance.sign:
            yield stance.event, stance.agent, "changed_course"
        signs[stance.agent, stance.target] = stance.sign
    yield from ((at, agent, "changed_course") for at, data in log.notes("leave") for agent in names(data.get("agent")))
    yield from ((switch.event, switch.agent, "changed_course") for switch in switches)


def _persuasion(log: Transcript, stances: list[Stance]) -> Iterator[Step]:
    """It was the first of a round to take a position that a listener then voted for, or its offer was met."""
    listeners = {speech.event: speech.to for speech in log.talk}
    first: dict[tuple[int, str, int], Stance] = {}
    offers: dict[tuple[str, str], Stance] = {}
    for stance in stances:
        position = stance.round, stance.target, stance.sign
        if stance.kind == "said":
            first.setdefault(position, stance)
        elif stance.kind == "offer":
            offers[stance.agent, stance.target] = stance
        elif stance.kind == "vote" and (urged := first.get(position)) and stance.agent in listeners[urged.event]:
            yield urged.event, urged.agent, "persuaded"
        elif stance.kind == "transfer" and (offer := offers.pop((stance.target, stance.agent), None)):
            offers.pop((stance.agent, stance.target), None)  # It gave way, so its own offer is not the one met.
            yield offer.event, offer.agent, "persuaded"
