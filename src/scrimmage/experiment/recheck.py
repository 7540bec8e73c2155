"""Redoing the rule checks of stored episodes: expected text, expected and forbidden calls, and unexpected writes."""

from collections.abc import Iterable
from dataclasses import replace

from scrimmage.analysis.coordination.episode import with_findings
from scrimmage.core.notes import EXPECTED
from scrimmage.experiment.fingerprint import scoring_fingerprint
from scrimmage.harness.expectation import expectation_of
from scrimmage.harness.reassessment import check_again
from scrimmage.harness.record import Record
from scrimmage.harness.store import Store
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.suites.task_file.headings import COLUMNS


async def redo_rule_checks(store: Store, suite: Suite, tasks: Iterable[Task]) -> int:
    """Rescore the episodes of these tasks in a store that is open for writing, and say how many scores changed.

    No model is called. An episode that now passes, but needs a judge or its environment, is left unscored.
    """
    by_id, changed = {task.id: task for task in tasks}, 0
    for summary in store.summaries():
        if task := by_id.get(summary.task):
            before = Record(summary, store.events(summary.key), {})
            if (after := await check_again(suite, task, before)) != before:
                # The cause of a failure is read from what the log says was expected.
                events = [expectation_of(suite, task) if EXPECTED.matches(each) else each for each in after.events]
                store.save(with_findings(Record(after.summary, events, after.prompts)), is_paid=False)
                changed += after.summary.score != summary.score
    return changed


def hashes_besides_rules(suite: Suite, tasks: Iterable[Task]) -> dict[str, str]:
    """By the `repr` of its id, a hash of each task that a correction of its rule checks leaves as it is."""
    bare = []
    for task in tasks:
        data = task.data
        if isinstance(data, dict) and not suite.scorers:  # A column such as `answer` is both a check and data.
            data = {heading: value for heading, value in data.items() if not COLUMNS.recognised([str(heading)])}
        bare.append(replace(task, expected=(), expected_calls=(), forbidden_calls=(), data=data))
    entries = scoring_fingerprint(suite, bare)
    return {repr(task.id): entries[f"task {task.id!r}"] for task in bare}
