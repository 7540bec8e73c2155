"""Answering tool calls from a task's recorded conversation, so that none of the user's tools runs."""

from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import Any

from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.tools.tool import Tool, as_text
from scrimmage.harness.recording import Step
from scrimmage.harness.scoring.checks import same_value

UNRECORDED = "unrecorded_call"
"""The flag of an episode in which a call had no recording."""
NO_RECORDING = "no result was recorded for this call, so it has none. Check the tool and its arguments."


class RecordedTools:
    """One episode's answers. `writing` names the tools after which a lookup gives its later result."""

    def __init__(self, steps: Sequence[Step], writing: Collection[str] = ()) -> None:
        self._calls = [step for step in steps if step.tool]
        self._is_write = [step.tool in writing and not step.failed for step in self._calls]
        self._writes_before = list(accumulate(self._is_write, initial=0))
        self._used: set[int] = set()
        self._writes = 0
        self.unrecorded = 0

    async def run(self, tool: Tool, arguments: dict[str, Any], turn: TurnContext) -> Any:
        """Raises `ToolError` if the call failed when it was recorded, or has no recording."""
        if tool.routing or tool.simulated:
            return await tool.invoke(arguments, turn)
        if not (matches := self._matches(tool, arguments)):
            self.unrecorded += 1
            raise ToolError(NO_RECORDING)
        at = self._due(matches)
        self._writes += self._is_write[at] and at not in self._used
        self._used.add(at)
        text = as_text(self._calls[at].result)
        if self._calls[at].failed:
            raise ToolError(text.removeprefix("Error: "))
        return text

    def _matches(self, tool: Tool, arguments: dict[str, Any]) -> list[int]:
        """The calls with these very arguments, or else those that differ only in free text."""
        properties = tool.parameters.get("properties", {})
        defaults = {name: each["default"] for name, each in properties.items() if _has_default(each)}

        def is_same(step: Step, ignored: Iterable[str]) -> bool:
            then, now = (_without(defaults | given, ignored) for given in (step.arguments, arguments))
            return step.tool == tool.name and same_value(then, now)

        exact = [at for at, step in enumerate(self._calls) if is_same(step, ())]
        return exact or [at for at, step in enumerate(self._calls) if is_same(step, step.free_text)]

    def _due(self, matches: list[int]) -> int:
        """Of those recorded after as many writes as have been made by now, the first not yet given, or the last."""
        reached = [at for at in matches if self._writes_before[at] <= self._writes] or matches[:1]
        current = [at for at in reached if self._writes_before[at] == self._writes_before[reached[-1]]]
        return next((at for at in current if at not in self._used), current[-1])


def _has_default(schema: Any) -> bool:
    return isinstance(schema, dict) and "default" in schema


def _without(arguments: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in names and value is not None}
