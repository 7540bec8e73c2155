"""An improvement in words: the diff, the change in cost, and where the episodes and the money went."""

from collections.abc import Iterator
from itertools import groupby

from scrimmage.analysis.improvement import Change, Improvement
from scrimmage.util.text import counted, dollars, printable


def diff_lines(improvement: Improvement) -> Iterator[str]:
    for change in improvement.record.changes:
        yield printable(f"\n{'Adopted' if improvement.adopted else 'Tried, and not adopted'}: {change.title}")
        yield from (printable(f"  {line}") for line in _shortened(change))


def _shortened(change: Change) -> Iterator[str]:
    """Of what was kept, only the sentences beside a change."""
    for mark, group in groupby(change.diff(), key=lambda line: line[0]):
        lines = [f"{mark} {text}" for _, text in group]
        yield from [lines[0], "  ...", lines[-1]] if mark == " " and len(lines) > 3 else lines


def improvement_notes(improvement: Improvement) -> list[str]:
    record, episodes, spending = improvement.record, improvement.episodes, improvement.spending
    unusable = sum(bool(attempt.problem) for attempt in record.attempts.values())
    written = counted(len(record.attempts), "rewrite") + (f" ({unusable} unusable)" if unusable else "")
    notes = [
        f"Tuning: {written} by {record.writer}, in {counted(episodes['tuning'], 'episode')}. {record.tuning_ended}"
    ]
    if 0 < len(record.compared) < len(record.held_out):
        notes.append(f"The budget covers {len(record.compared):,} of the {len(record.held_out):,} held-out tasks.")
    if record.changes and improvement.tasks:
        notes += _cost_change(improvement)
    if any(spending.values()):
        tuning, writer, held_out = (dollars(spending[part]) for part in ("tuning", "writer", "held_out"))
        notes.append(f"Spent: {dollars(improvement.spent)} (tuning {tuning}, writer {writer}, held-out {held_out}).")
    return [note.strip() for note in notes]


def _cost_change(improvement: Improvement) -> list[str]:
    if (before := improvement.cost_before) and (after := improvement.cost_after) is not None:
        return [f"Cost of a task: {dollars(before)} to {dollars(after)} ({after / before - 1:+.0%})."]
    if (before := improvement.tokens_before) and (after := improvement.tokens_after) is not None:
        return [f"Tokens of a task: {before:,.0f} to {after:,.0f} ({after / before - 1:+.0%})."]
    return []
