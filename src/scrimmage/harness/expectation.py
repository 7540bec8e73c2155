"""The note in a log that says what its task called for."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import msgspec

from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM
from scrimmage.core.events import Note
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.harness.wording import ids_and_amounts


def expectation(
    agent: str,
    calls: Iterable[str | tuple[str, Mapping[str, Any]]],
    instruction: str,
    *,
    says: Sequence[str] = (),
    is_solution: bool = False,
) -> Note:
    """What the task called for, so that its log can be analysed without its suite."""
    pairs = [(call, {}) if isinstance(call, str) else call for call in calls]
    data = notes.Expected(agent=agent, calls=[name for name, _ in pairs])
    if any(arguments for _, arguments in pairs):
        data["arguments"] = msgspec.to_builtins([dict(given) for _, given in pairs], enc_hook=str, str_keys=True)
    if instruction:
        data["knows"] = list(ids_and_amounts(instruction).values())
    if says:
        data["says"] = list(says)
    if is_solution:
        data["is_solution"] = True
    return notes.EXPECTED.note(SYSTEM, data)


def expectation_of(suite: Suite, task: Task, *, without: Collection[str] = ()) -> Note:
    """`without` names tools whose calls are left out."""
    calls, reply = suite.solution(task) if suite.solution else (task.calls, "")
    calls = [(name, arguments) for name, arguments in calls if name not in without]
    says = task.phrases or list(ids_and_amounts(reply).values())
    return expectation(task.agent, calls, task.instruction, says=says, is_solution=bool(suite.solution))
