"""A way to play a suite without working on its tasks. The best one's score is the floor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.model import Request
from scrimmage.util.errors import InputError

DO_NOTHING, COMMONEST_ANSWER, SAY_EVERYTHING = BUILT_IN = ("do nothing", "give the commonest answer", "say everything")


@dataclass(frozen=True)
class BlindPolicy:
    """A script that plays every task without trying to solve it, for `Suite.blind_policies`. It uses no model."""

    name: str
    """What reports call it, such as `refund everyone`."""
    script: str | Sequence[Any] | Callable[[Request], Any]
    """One text for every reply, or replies as `ScriptedModel` takes them: a list, or a function of the request.
    Its tool calls really run. `request.trial` is a number that differs from task to task, to seed random choices."""
    team: Callable[[Sequence[Agent]], Member] | None = None
    """Forms a team from the task's agents, where it matters who acts. By default one agent holds all their tools."""

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip()):
            raise InputError(f"A blind policy's first argument is its name, not {self.name!r:.80}.")
        if not (isinstance(self.script, str | list | tuple) or callable(self.script)):
            raise InputError(
                f"The blind policy {self.name!r} needs a text, a list of replies or a function of the request, "
                f"not {self.script!r:.80}."
            )


def checked_policies(given: object) -> list[BlindPolicy]:
    if not (isinstance(given, list | tuple) and all(isinstance(each, BlindPolicy) for each in given)):
        raise InputError(f"blind_policies must give a list of BlindPolicy(name, script), not {given!r:.80}.")
    names = [*BUILT_IN, *(policy.name for policy in given)]
    if taken := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two blind policies are named {taken!r}, counting the built-in ones. Give each its own name.")
    return list(given)
