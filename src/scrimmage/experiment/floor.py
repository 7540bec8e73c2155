"""Keeping a folder's scores of blind policies up to date with its tasks."""

from collections.abc import Sequence

from scrimmage.analysis.blind_play import do_nothing_scores, policies_beyond_nothing, policy_scores
from scrimmage.analysis.plan import Plan
from scrimmage.analysis.scripted_play import OnProgress
from scrimmage.experiment.fingerprint import blind_play_hash
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task


async def update_floor(
    plan: Plan, suite: Suite, tasks: Sequence[Task], on_progress: OnProgress = lambda done, total: None
) -> None:
    """Doing nothing is played on new tasks alone. The commonest answer depends on all, so the others start over."""
    new = [task for task in tasks if str(task.id) not in plan.do_nothing]
    ids = {*plan.do_nothing, *(str(task.id) for task in new)}
    covered = [task for task in suite.tasks if str(task.id) in ids]
    current = blind_play_hash(suite.blind_policies_for(covered), covered)
    if not new and current == plan.blind_hash:
        return
    policies = policies_beyond_nothing(suite, covered)
    total, played = len(new) + len(policies) * len(covered), 0

    def advanced(done: int, _: int) -> None:
        on_progress(played + done, total)

    plan.do_nothing |= await do_nothing_scores(suite, new, advanced)
    played, earlier, plan.blind = len(new), plan.blind, {}
    for policy in policies:
        # The folder may hold tasks that the suite no longer has.
        plan.blind[policy.name] = earlier.get(policy.name, {}) | await policy_scores(suite, policy, covered, advanced)
        played += len(covered)
    plan.blind_hash = current
