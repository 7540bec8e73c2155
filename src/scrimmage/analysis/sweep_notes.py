"""What a reader of a sweep's results should be warned of, such as unscored episodes."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from scrimmage.analysis.plan import Plan, some_teams
from scrimmage.analysis.stats.cells import Cell, is_error
from scrimmage.harness.assessment import JUDGE_FAILED
from scrimmage.harness.record import Summary
from scrimmage.harness.scoring.judge import UNREADABLE
from scrimmage.harness.tool_crashes import TOOL_CRASH, total_crashes

MOST_CRASHES_NAMED = 30
TINY_MODEL = (
    "So small a model (local, 350M parameters) only demonstrates the tool, and is no evidence about architectures. "
    "Name another with --model, such as --model openai:gpt-6.2-sol or --model ollama:qwen3."
)
_REPLY_NOTES = {
    "reply_cut": "Episodes in which a reply was cut off at a cap on tokens, which may have cost score: {}. "
    "Raise the model's max_tokens.",
    "reply_refused": "Episodes in which the model refused to answer, unscored where it gave no words: {}.",
    "reply_filtered": "Episodes in which the provider's content filter stopped a reply: {}.",
    "reply_discarded": "Episodes in which a reply was billed, but broke off or was marked for discarding: {}.",
    "unrecorded_call": "Episodes in which a tool call had no recording, and got an error that the real tool might not "
    "give: {}. They are scored as usual, which favours teams that work as production did.",
    "temperature_dropped": "Episodes played without your temperature, as the model takes none or has its own: {}.",
}


def sweep_notes(plan: Plan, cells: list[Cell], episodes: list[Summary]) -> Iterator[str]:
    by_team = partial(_by_team, cells)
    yield from _crash_notes(cells, episodes)
    yield from filter(None, map(plan.notes.get, dict.fromkeys(cell.team for cell in cells)))
    if errors := by_team(lambda cell: cell.errors):
        example = next(episode for episode in episodes if is_error(episode))
        yield (
            f"Unscored through no fault of the team's: {errors}. They count neither as passes nor as failures. "
            f"The first ({example.reason}): {example.detail[:200]}"
        )
    unjudged = Counter(
        (e.team, e.distractors) for e in episodes if e.score is not None and {UNREADABLE, JUDGE_FAILED} & {*e.flags}
    )
    if gaps := by_team(lambda cell: unjudged[cell.team, cell.distractors]):
        yield (
            f"Judged measures are missing where the judge failed or could not be read: {gaps}. "
            "The scores stand, and `scrimmage rejudge` fills in the rest."
        )
    if unscored := by_team(lambda cell: cell.attempted - cell.scored - cell.errors):
        yield f"Not scored, as nothing says what a pass would be: {unscored}."
    if hits := by_team(lambda cell: cell.limit_hits if cell.scored else 0):
        yield f"Scored 0 for reaching a limit: {hits}."
    if overflows := by_team(lambda cell: cell.failures.get("context_overflow", 0)):
        yield f"Scored 0 because a request did not fit the model's context: {overflows}."
    if crowded := by_team(lambda cell: cell.failures.get("too_many_tools", 0)):
        yield f"Scored 0 because the provider takes fewer tools than one agent held: {crowded}."
    if cut := by_team(lambda cell: cell.flags.get("prompt_cut", 0)):
        yield (
            f"The server reported far fewer input tokens than it was sent, so it may have truncated prompts: {cut}. "
            "That penalises long prompts. Raise the server's context size."
        )
    yield from (note.format(n) for flag, note in _REPLY_NOTES.items() if (n := by_team(partial(_flagged, flag))))
    yield from _cost_notes(cells, episodes)
    yield from _mixture_notes(cells, episodes)
    if early := by_team(lambda cell: cell.flags.get("simulator_fault", 0)):
        yield f"Suspected simulator faults, such as a user who agreed and stopped at once: {early}. See --last-turn."
    if plan.stop_early:
        yield "Beaten teams were dropped early, so teams may have played different numbers of tasks."
    if plan.tiny_model:
        yield TINY_MODEL


def _crash_notes(cells: list[Cell], episodes: list[Summary]) -> Iterator[str]:
    counts = [(n, tool, kind) for tool, kinds in total_crashes(episodes).items() for kind, n in kinds.items()]
    if not counts:
        return
    listed = [f"{tool} {kind} ({n:,})" for n, tool, kind in sorted(counts, key=lambda count: -count[0])]
    more = f", and {len(listed) - MOST_CRASHES_NAMED:,} more" if listed[MOST_CRASHES_NAMED:] else ""
    note = f"Tool calls that raised an exception: {', '.join(listed[:MOST_CRASHES_NAMED])}{more}."
    if failed := _by_team(cells, lambda cell: cell.failures.get(TOOL_CRASH, 0)):
        first = next(episode for episode in episodes if episode.reason == TOOL_CRASH)
        note += f" Episodes that failed after one, so that the verdict may reflect a bug: {failed}."
        note += f" The first: {' '.join(first.detail.split())[:500].rstrip('.')}."
    yield f"{note} `scrimmage view` shows the tracebacks."


def _cost_notes(cells: list[Cell], episodes: list[Summary]) -> Iterator[str]:
    priced = [e for e in episodes if e.usage.cached_tokens and e.usage.cost and e.spent]
    if any((e.spent or 0) < 0.99 * (e.usage.cost or 0) for e in priced):
        yield (
            "Each episode is priced as if the provider's prompt cache had been empty at its start, so that trials and "
            f"the order of teams change no cost. Less was billed: ${sum(e.spent or 0 for e in episodes):,.4f} in all."
        )
    if shared := _by_team(cells, lambda cell: cell.flags.get("shared_cache", 0)):
        yield (
            f"Costs are too low where an episode read what another episode had cached: {shared}. "
            "Give the model's --price, with its cached rate, to correct them."
        )


def _mixture_notes(cells: list[Cell], episodes: list[Summary]) -> Iterator[str]:
    untimed = Counter((e.team, e.distractors) for e in episodes if e.seconds is None)
    if cached := _by_team(cells, lambda cell: untimed[cell.team, cell.distractors]):
        yield f"Times leave out episodes with replies from the cache: {cached}. To time them, run without --cache."
    if len(versions := Counter(e.version for e in episodes if e.score is not None)) > 1:
        counts = ", ".join(f"{n:,} by {name or 'the first release'}" for name, n in sorted(versions.items()))
        yield f"Episodes were played by different versions of scrimmage: {counts}. For one, give another --out."


def _by_team(cells: list[Cell], count: Callable[[Cell], int]) -> str:
    counts: Counter[str] = Counter()
    attempted: Counter[str] = Counter()
    for cell in cells:
        counts[cell.team] += count(cell)
        attempted[cell.team] += cell.attempted
    return some_teams([f"{team} {number} of {attempted[team]}" for team, number in counts.items() if number])


def _flagged(flag: str, cell: Cell) -> int:
    return cell.flags.get(flag, 0)
