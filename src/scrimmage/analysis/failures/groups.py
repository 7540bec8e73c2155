"""A folder's failed episodes, grouped by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from scrimmage.analysis.failures.causes import TITLES
from scrimmage.analysis.failures.diagnosis import diagnose, has_failed
from scrimmage.harness.record import Diagnosis, Key, Summary
from scrimmage.harness.store import Store
from scrimmage.harness.task import TaskId


class FailedEpisode(Struct, frozen=True):
    key: Key
    diagnosis: Diagnosis


class FailureGroup(Struct, frozen=True):
    cause: str
    title: str
    count: int
    """Of episodes."""
    tasks: list[TaskId]
    teams: dict[str, int]
    agents: dict[str, int]
    subjects: dict[str, int]
    """Episodes by team, by the agent at fault and by what went wrong, such as the tool. The commonest come first."""
    example: FailedEpisode
    """One with the commonest subject."""


def failed_episodes(store: Store, summaries: Iterable[Summary] | None = None) -> list[FailedEpisode]:
    """The failures among the summaries, by default all the store's. A log is read only if its summary has no cause."""
    prompt_of = cache(store.prompt)
    failed = filter(has_failed, store.summaries() if summaries is None else summaries)
    found = ((each.key, each.diagnosis or diagnose(each, store.events(each.key), prompt_of)) for each in failed)
    return [FailedEpisode(key, diagnosis) for key, diagnosis in found if diagnosis]


def group_failures(failures: Iterable[FailedEpisode]) -> list[FailureGroup]:
    """Largest first. Each failure is in one group."""
    by_cause: defaultdict[str, list[FailedEpisode]] = defaultdict(list)
    for failure in failures:
        by_cause[failure.diagnosis.cause].append(failure)
    return sorted((_group(*each) for each in by_cause.items()), key=lambda group: (-group.count, group.cause))


def _group(cause: str, failures: list[FailedEpisode]) -> FailureGroup:
    subjects = _counted(each.diagnosis.subject for each in failures)
    commonest = next(iter(subjects), "")
    return FailureGroup(
        cause=cause,
        title=TITLES.get(cause, cause),
        count=len(failures),
        tasks=list(dict.fromkeys(each.key.task for each in failures)),
        teams=_counted(each.key.team for each in failures),
        agents=_counted(each.diagnosis.agent for each in failures),
        subjects=subjects,
        example=next(each for each in failures if each.diagnosis.subject == commonest),
    )


def _counted(names: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(filter(None, names)).most_common())
