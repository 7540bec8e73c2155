"""The parts of tau2-bench's reward that need no judge. Each gives the ways in which an episode falls short."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from scrimmage.core.errors import ToolError
from scrimmage.importers.tau_results import TauCall, TauMessage
from scrimmage.suites.tau.database import Changes, same_state, state_differences
from scrimmage.suites.tau.reward import unsaid
from scrimmage.suites.tau2.data import GoldAction, Tau2Domain, Tau2Task
from scrimmage.suites.tau2.environment import Tau2Environment

JUDGED_PART = "NL_ASSERTION"


def shortfalls(task: Tau2Task, environment: Tau2Environment, messages: Sequence[TauMessage]) -> dict[str, list[str]]:
    """By each part that the task is scored on, bar the judge's. A part holds when its list is empty."""
    checks: dict[str, Callable[[], list[str]]] = {
        "DB": lambda: differences_from_gold(task, environment),
        "ENV_ASSERTION": lambda: _failed_assertions(task, environment),
        "ACTION": lambda: _missing_actions(task, messages),
        "COMMUNICATE": lambda: _missing_information(task, messages),
    }
    return {part: check() for part, check in checks.items() if part in task.reward_basis}


@cache
def gold_changes(domain: Tau2Domain, task: Tau2Task) -> Changes:
    """What the task's initial and gold actions change. The result is shared, so only read it."""
    environment = Tau2Environment(domain, task)
    for action in task.actions:
        with suppress(ToolError):
            environment.call(action.requestor, action.name, action.arguments)
    return environment.database.changes()


def differences_from_gold(task: Tau2Task, environment: Tau2Environment) -> list[str]:
    gold, changes = gold_changes(environment.domain, task), environment.database.changes()
    if same_state(changes, gold):
        return []
    return state_differences(environment.domain.base, gold, changes) or ["The state's hash differs."]


def _failed_assertions(task: Tau2Task, environment: Tau2Environment) -> list[str]:
    failed = (check for check in task.env_assertions if environment.apply(check) != check.assert_value)
    return [f"Does not hold: {check.func_name} {json.dumps(check.arguments)}" for check in failed]


def _missing_actions(task: Tau2Task, messages: Sequence[TauMessage]) -> list[str]:
    """A call counts whoever made it, and even if it failed."""
    calls = [call for message in messages for call in message.calls]
    return [f"Never called: {gold.name}" for gold in task.actions if not any(_matches(gold, call) for call in calls)]


def _matches(gold: GoldAction, call: TauCall) -> bool:
    given = call.arguments or {}
    keys = given if gold.compare_args is None else gold.compare_args
    wanted, found = ({key: side[key] for key in keys if key in side} for side in (gold.arguments, given))
    return call.name == gold.name and wanted == found


def _missing_information(task: Tau2Task, messages: Sequence[TauMessage]) -> list[str]:
    """Text beside a call counts, though the user never sees it."""
    said = (message.content for message in messages if message.role == "assistant")
    return [f"Never said: {text}" for text in unsaid(task.communicate_info, said)]
