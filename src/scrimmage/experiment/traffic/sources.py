"""The conversations in logs, or in a folder that `serve` or `compare` wrote."""

from collections.abc import Iterator
from pathlib import Path

from scrimmage.analysis.coordination.folder import is_store
from scrimmage.harness.record import Record
from scrimmage.harness.store import Store
from scrimmage.importers.files import Imported, stream_logs
from scrimmage.util.errors import InputError


def conversations(source: Path, start_of_id: str = "") -> Iterator[Imported]:
    if not is_store(source):
        yield from (each for each in stream_logs(source) if str(each.record.summary.task).startswith(start_of_id))
        return
    with Store(source) as store:
        for summary in store.summaries():
            if str(summary.task).startswith(start_of_id):
                labels = {"team": summary.team, "status": summary.status, "tags": list(summary.tags)}
                yield Imported(Record(summary, store.events(summary.key), {}), labels)


def find(source: Path, wanted: str) -> Imported:
    """By its id, or by a start that no other id has."""
    counts, found = {True: 0, False: 0}, {}
    for each in conversations(source, wanted):
        is_exact = str(each.record.summary.task) == wanted
        counts[is_exact] += 1
        found[is_exact] = each
    is_exact = True in found
    if (count := counts[is_exact]) != 1:
        problem = f"{count} conversations have ids that start" if count else "No conversation's id starts"
        raise InputError(f"{problem} with {wanted!r}. `scrimmage task {source}` lists them.")
    return found[is_exact]
