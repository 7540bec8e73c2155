"""Analysis of many episodes: a folder that `compare` wrote, or logs from elsewhere."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from scrimmage.analysis.coordination.transcript import JUDGED
from scrimmage.core.addresses import JUDGE
from scrimmage.core.events import Event, Note
from scrimmage.harness.record import Key, Record, Summary
from scrimmage.harness.store import FILE_NAME, Store
from scrimmage.util.errors import InputError


def is_store(path: Path) -> bool:
    return path.name == FILE_NAME or (path / FILE_NAME).exists()


def verdict_name(key: Key) -> str:
    """A judge's verdict is kept among the settings, so that the episode stays as it was played."""
    return f"{JUDGED} {msgspec.json.encode(msgspec.structs.astuple(key)).decode()}"


def judged_events(store: Store, key: Key) -> list[Event]:
    """The log, and after it the verdict of the judge that last read it."""
    verdict = store.setting(verdict_name(key))
    return store.events(key) + ([Note(sender=JUDGE, kind=JUDGED, data=verdict)] if verdict else [])


def chosen(summaries: Sequence[Summary], team: str | None, task: str | None) -> Iterator[Summary]:
    teams = dict.fromkeys(summary.team for summary in summaries)
    if team is not None and team not in teams:
        raise InputError.unknown("team", team, teams)
    if task is not None and not any(str(summary.task) == task for summary in summaries):
        some = ", ".join(list(dict.fromkeys(str(summary.task) for summary in summaries))[:5])
        raise InputError(f"No episode has the task {task!r}. The first are: {some}.")
    return (summary for summary in summaries if team in (None, summary.team) and task in (None, str(summary.task)))


def keep(records: Sequence[Record], source: Path, folder: Path) -> None:
    """Write imported episodes to a store. One that holds anything else is left alone."""
    with Store(folder, write=True) as store:
        origin = str(source.resolve())
        if store.summaries() and store.setting("imported") != origin:
            raise InputError(f"{store.folder} already holds other episodes. Give another --out.")
        teams = list(dict.fromkeys(record.summary.team for record in records))
        store.save_settings({"imported": origin, "plan": {"suite": source.resolve().name, "teams": teams}})
        for record in records:
            if store.events(record.summary.key) != record.events:
                store.save_settings({verdict_name(record.summary.key): None})
            store.save(record)
