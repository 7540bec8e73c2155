"""The village's score, read from the log."""

from dataclasses import replace

from scrimmage.core import notes
from scrimmage.core.events import Event, Note
from scrimmage.harness.scoring.coordination import Coordination, Milestone
from scrimmage.harness.scoring.score import Episode, Metrics, Score
from scrimmage.suites.multiagentbench.werewolf.game import VILLAGE, WOLVES
from scrimmage.suites.multiagentbench.werewolf.moderator import GOAL_POINTS
from scrimmage.suites.multiagentbench.werewolf.table import FORFEITED, OUTCOME


async def village_score(episode: Episode) -> Score:
    outcomes = OUTCOME.read(episode.events)
    if not outcomes:
        return Score(0.0, "not_played", "No game was played.")
    outcome, (sides,) = outcomes[0], notes.SIDES.read(episode.events)
    points, forfeits = outcome["points"], [sides[note["agent"]] for note in FORFEITED.read(episode.events)]
    metrics = {
        "village_points": points[VILLAGE],
        "wolf_points": points[WOLVES],
        "net_score": round(points[VILLAGE] - points[WOLVES], 1),
        "result_score": outcome["lead"],
        "village_forfeits": forfeits.count(VILLAGE),
        "wolf_forfeits": forfeits.count(WOLVES),
    }
    if episode.task.data["mode"] == "cycle":
        goals = outcome["goals"]
        share = sum(GOAL_POINTS[goal] for goal in goals if goals[goal]) / sum(GOAL_POINTS[goal] for goal in goals)
        missed = ", ".join(goal for goal in goals if not goals[goal])
        return Score(share, "goals_missed", f"Goals missed: {missed}.", metrics | {"cycle_completion": share})
    won, reason = float(outcome["winner"] == VILLAGE), "wolves_won" if outcome["winner"] else outcome["ending"]
    detail = f"Alive after day {outcome['day']}: {', '.join(outcome['alive'])}."
    return Score(won, reason, detail, metrics | {"village_win": won})


def village_milestones(episode: Episode) -> list[Milestone]:
    return [
        Milestone(event.data["text"], event.data["agents"], index, event.data["undone"])
        for index, event in enumerate(episode.events)
        if notes.MILESTONE.matches(event) and _is_milestone(event, VILLAGE)
    ]


class VillageCoordination(Coordination):
    """The wolves are no part of the team, so neither they nor their milestones are counted."""

    async def __call__(self, episode: Episode) -> Metrics:
        if not OUTCOME.read(episode.events):
            return {}
        (sides,) = notes.SIDES.read(episode.events)
        # Findings point at events by position, so none may be dropped.
        events = [Note(sender=e.sender, kind="") if _is_milestone(e, WOLVES) else e for e in episode.events]
        village = [name for name in sides if sides[name] == VILLAGE]
        return await super().__call__(replace(episode, events=events, agents=village))


def _is_milestone(event: Event, side: str) -> bool:
    return notes.MILESTONE.matches(event) and event.data.get("side") == side
