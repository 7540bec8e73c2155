"""`Suite(referee=...)`, the name under which `stop_condition` was released."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from scrimmage.core.events import ToolResult
from scrimmage.harness.stop_condition import StopCondition

Referee = StopCondition

Class = TypeVar("Class", bound=type)


def also_takes_referee(suite: Class) -> Class:
    """It is no field, or `dataclasses.replace` would pass both names and could not say which was changed."""
    init: Callable[..., None] = vars(suite)["__init__"]

    @wraps(init)
    def with_referee(self: object, *positional: Any, **named: Any) -> None:
        if "referee" in named:
            named["stop_condition"] = named.pop("referee")
        init(self, *positional, **named)

    suite.__init__ = with_referee  # type: ignore[misc]
    return suite


def as_stop_condition(given: Any) -> StopCondition:
    """A referee needs only `after_call` and `count_step`."""
    return given if isinstance(given, StopCondition) else _OwnReferee(given)


class _OwnReferee(StopCondition):
    def __init__(self, referee: Any) -> None:
        self._referee = referee

    def after_call(self, result: ToolResult) -> None:
        self._referee.after_call(result)

    def count_step(self) -> None:
        self._referee.count_step()
