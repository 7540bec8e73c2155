"""What came of an episode, read from the log."""

from collections import Counter
from collections.abc import Collection
from statistics import fmean

from scrimmage.core.events import Note
from scrimmage.harness.scoring.score import Episode, Score


async def value_solved(episode: Episode) -> Score:
    notes = [event for event in episode.events if isinstance(event, Note)]
    tally = next((note.data for note in notes if note.kind == "tally"), None)
    if tally is None:
        return Score(0.0, "not_played", "No round was played.")
    problems, coins, kinds = tally["problems"], tally["coins"], Counter(note.kind for note in notes)
    small, large = ([each["solved"] for each in problems if (each["jobs"] > 1) == big] for big in (False, True))
    metrics = {
        "small_solved": fmean(small) if small else None,
        "large_solved": fmean(large) if large else None,
        "messages": sum(call.name == "send_message" and not call.failed for call in episode.calls),
        "transfers": kinds["transfer"],
        "joined_a_team": len({note.data["agent"] for note in notes if note.kind == "join"}) / len(coins),
        "defections": kinds["defect"],
        "inequality": _gini(coins.values()),
    }
    share = sum(each["value"] for each in problems if each["solved"]) / sum(each["value"] for each in problems)
    missed = sum(not each["solved"] for each in problems)
    return Score(share, "problems_missed", f"{missed} of {len(problems)} problems were not solved.", metrics)


def _gini(amounts: Collection[float]) -> float | None:
    total = sum(amounts)
    return sum(abs(a - b) for a in amounts for b in amounts) / (2 * len(amounts) * total) if total else None
