"""The note in a log that says what its task called for."""

from collections.abc import Iterable

from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM
from scrimmage.core.events import Note
from scrimmage.harness.wording import ids_and_amounts


def expectation(agent: str, calls: Iterable[str], instruction: str) -> Note:
    """What the task called for, so that its log can be analysed without its suite."""
    data = notes.Expected(agent=agent, calls=list(calls))
    if instruction:
        data["knows"] = list(ids_and_amounts(instruction).values())
    return notes.EXPECTED.note(SYSTEM, data)
