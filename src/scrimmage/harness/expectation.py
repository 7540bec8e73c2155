"""The note in a log that says what its task called for."""

from collections.abc import Iterable

from scrimmage.core.addresses import SYSTEM
from scrimmage.core.events import Note
from scrimmage.harness.wording import ids_and_amounts

EXPECTED = "expected"
"""The kind of note that says what the task called for: its `agent`, its `calls`, and the ids that the user `knows`."""


def expectation(agent: str, calls: Iterable[str], instruction: str) -> Note:
    """What the task called for, so that its log can be analysed without its suite."""
    data = {"agent": agent, "calls": list(calls)} | (
        {"knows": list(ids_and_amounts(instruction).values())} if instruction else {}
    )
    return Note(sender=SYSTEM, kind=EXPECTED, data=data)
