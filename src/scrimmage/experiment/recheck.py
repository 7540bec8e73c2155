"""Redoing the rule checks of stored episodes: expected text, expected and forbidden calls, and unexpected writes."""

from collections.abc import Iterable

from scrimmage.analysis.coordination.episode import with_findings
from scrimmage.harness.reassessment import check_again
from scrimmage.harness.record import Record
from scrimmage.harness.store import Store
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task


async def redo_rule_checks(store: Store, suite: Suite, tasks: Iterable[Task]) -> int:
    """Rescore the episodes of these tasks in a store that is open for writing, and say how many scores changed.

    No model is called. An episode that now passes, but needs a judge or its environment, is left unscored.
    """
    by_id, changed = {task.id: task for task in tasks}, 0
    for summary in store.summaries():
        if task := by_id.get(summary.task):
            before = Record(summary, store.events(summary.key), {})
            if (after := await check_again(suite, task, before)) != before:
                store.save(with_findings(after), is_paid=False)
                changed += after.summary.score != summary.score
    return changed
