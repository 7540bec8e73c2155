"""tau-bench's reward: the database must end as the gold actions leave it, and the outputs must have been said."""

from collections.abc import Iterable
from functools import cache

from scrimmage.suites.tau.data import Domain, TauTask
from scrimmage.suites.tau.database import Changes, same_state
from scrimmage.suites.tau.environment import Environment


def reward(domain: Domain, task: TauTask, changes: Changes, replies: Iterable[str]) -> float:
    """The score of an episode that reached an ending. One that did not scores 0, whatever it changed."""
    return float(same_state(changes, gold_changes(domain, task)) and not missing_outputs(task, replies))


@cache
def gold_changes(domain: Domain, task: TauTask) -> Changes:
    """What the task's gold actions change. The result is shared, so only read it."""
    environment = Environment(domain)
    for action in task.actions:
        environment.call(action.name, action.arguments)
    return environment.database.changes()


def missing_outputs(task: TauTask, replies: Iterable[str]) -> list[str]:
    return unsaid(task.outputs, replies)


def unsaid(wanted: Iterable[str], replies: Iterable[str]) -> list[str]:
    said = [reply.lower().replace(",", "") for reply in replies]
    return [text for text in wanted if not any(text.lower() in reply for reply in said)]
