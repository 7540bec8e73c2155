"""Giving imported logs what their suite expected, where the files do not say."""

from dataclasses import replace

from scrimmage.analysis.coordination.episode import with_findings
from scrimmage.experiment.settings import Experiment
from scrimmage.experiment.suite_choice import load_suite
from scrimmage.harness.expectation import expectation_of
from scrimmage.harness.record import Record
from scrimmage.harness.store import Store
from scrimmage.util.errors import InputError


def add_gold_actions(imported: Store, suite_name: str) -> None:
    """Those of a simulated user's tools are left out, as its calls are not imported."""
    suite = load_suite(Experiment.of({"suite": suite_name}))
    tasks, users = {str(task.id): task for task in suite.tasks}, {tool.name for tool in suite.tools_for_user}
    with Store(imported.folder, write=True) as store:
        for summary in store.summaries():
            if (task := tasks.get(str(summary.task))) is None:
                raise InputError(f"{suite.name} has no task {summary.task!r:.60}. Give the --suite of these logs.")
            note = expectation_of(suite, replace(task, agent=""), without=users)
            store.save(with_findings(Record(summary, [*store.events(summary.key), note], {})), is_paid=False)
