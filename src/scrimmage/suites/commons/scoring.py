"""What came of an episode, read from the log."""

from collections.abc import Collection
from statistics import fmean

from scrimmage.core import notes
from scrimmage.harness.scoring.score import Episode, Score
from scrimmage.suites.commons.world import TALLY


async def value_solved(episode: Episode) -> Score:
    tally = next(iter(TALLY.read(episode.events)), None)
    if tally is None:
        return Score(0.0, "not_played", "No round was played.")
    problems, coins = tally["problems"], tally["coins"]
    small, large = ([each["solved"] for each in problems if (each["jobs"] > 1) == big] for big in (False, True))
    metrics = {
        "small_solved": fmean(small) if small else None,
        "large_solved": fmean(large) if large else None,
        "messages": sum(call.name == "send_message" and not call.failed for call in episode.calls),
        "transfers": len(notes.TRANSFER.read(episode.events)),
        "joined_a_team": len({joined["agent"] for joined in notes.JOIN.read(episode.events)}) / len(coins),
        "defections": len(notes.DEFECT.read(episode.events)),
        "inequality": _gini(coins.values()),
    }
    share = sum(each["value"] for each in problems if each["solved"]) / sum(each["value"] for each in problems)
    missed = sum(not each["solved"] for each in problems)
    return Score(share, "problems_missed", f"{missed} of {len(problems)} problems were not solved.", metrics)


def _gini(amounts: Collection[float]) -> float | None:
    total = sum(amounts)
    return sum(abs(a - b) for a in amounts for b in amounts) / (2 * len(amounts) * total) if total else None
