"""Milestones that a rule can tell, and each agent's share in a team's milestones."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from scrimmage.core.addresses import SYSTEM, name_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.notes import MILESTONE
from scrimmage.core.tools.tool import call_function
from scrimmage.harness.scoring.evidence import rounds
from scrimmage.harness.scoring.score import Episode, Metrics


class Milestone(NamedTuple):
    """A step towards the goal of a task, with the agents that get credit for it."""

    text: str
    """What was achieved."""
    agents: Sequence[str]
    """The names of those who contributed."""
    event: int | None = None
    """The index in the log of the event that reached it."""
    undone: bool = False
    """It was lost again. Neither it nor an earlier one with the same text counts."""
    round: int | None = None
    """By default, the round of the event."""


def reach(turn: TurnContext, text: str, *others: str, undone: bool = False) -> None:
    """For a tool: its caller has reached a milestone, with those others' help."""
    agents = list(dict.fromkeys([name_of(turn.address), *others]))
    turn.log.append(MILESTONE.note(SYSTEM, {"text": text, "agents": agents, "event": None, "undone": undone}))


async def by_rule(episode: Episode, rule: Callable[[Episode], Sequence[Milestone]] | None) -> list[Milestone]:
    """Those that tools logged and those that the rule finds. A rule that points at logged ones chooses among them."""
    spans = rounds(episode.events)

    def placed(milestone: Milestone) -> Milestone:
        number = next((number for number, span in enumerate(spans, start=1) if milestone.event in span), len(spans))
        return milestone._replace(agents=list(milestone.agents), round=milestone.round or number)

    logged = {
        index: placed(Milestone(e.data["text"], e.data["agents"], index, bool(e.data.get("undone"))))
        for index, e in enumerate(episode.events)
        if MILESTONE.matches(e)
    }
    found = [placed(milestone) for milestone in await call_function(rule, episode)] if rule else []
    for milestone in found:
        if milestone.event not in logged:
            episode.judge.note(MILESTONE.name, milestone._asdict(), SYSTEM)
    return found if any(milestone.event in logged for milestone in found) else [*logged.values(), *found]


def standing(milestones: Iterable[Milestone]) -> list[Milestone]:
    kept: list[Milestone] = []
    for milestone in milestones:
        kept = [other for other in kept if other.text != milestone.text] if milestone.undone else [*kept, milestone]
    return kept


def kpis(milestones: Sequence[Milestone], agents: Sequence[str]) -> Metrics:
    """An agent's KPI is the share of the milestones that credit it, and the team's is the mean of those."""
    credits = {name: sum(name in milestone.agents for milestone in milestones) for name in agents}
    if not (milestones and agents):
        return {"milestones": len(milestones), "kpi": None}
    overall = sum(credits.values()) / (len(agents) * len(milestones))
    shares = {f"kpi_{name}": count / len(milestones) for name, count in credits.items()}
    return {"milestones": len(milestones), "kpi": overall} | shares
