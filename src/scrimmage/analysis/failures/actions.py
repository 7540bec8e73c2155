"""The calls that were made, set against those that the task expected."""

from dataclasses import dataclass
from typing import Any

from scrimmage.analysis.failures.provenance import leaves
from scrimmage.analysis.failures.trace import ToolUse, Trace
from scrimmage.harness.scoring.checks import same_value
from scrimmage.harness.stop_condition import HAND_TO_HUMAN
from scrimmage.harness.task import ExpectedCall


@dataclass(frozen=True)
class Mismatch:
    """With both, `made` stands where `wanted` should. Otherwise a call is missing, or is one too many."""

    wanted: ExpectedCall | None
    made: ToolUse | None

    @property
    def wrong_arguments(self) -> list[str]:
        return wrong_arguments(self.wanted, self.made) if self.wanted and self.made else []


def expected_calls(trace: Trace) -> list[ExpectedCall]:
    """A log from version 0.1 has their names alone."""
    names, arguments = (trace.expected["calls"], trace.expected.get("arguments")) if trace.expected else ([], [])
    return [ExpectedCall(name, given) for name, given in zip(names, arguments or [{}] * len(names), strict=False)]


def mismatches(trace: Trace, *, with_lookups: bool = False) -> list[Mismatch]:
    """Wrong calls in the order that they were made, and then the missing ones.

    Args:
        trace: The episode.
        with_lookups: Whether calls that change nothing were required too, as in a task's `expected_calls`.
    """
    everything = expected_calls(trace)
    wanted = [call for call in everything if with_lookups or _changes_state(trace, call.name)]
    spare = [use for use in trace.uses if not use.failed]
    refused = [use for use in trace.uses if use.failed]
    unmade = []
    for call in sorted(wanted, key=lambda call: -len(call.arguments)):  # The most exacting choose first.
        if made := next((use for use in spare if _is_call(call, use)), None):
            spare.remove(made)
        else:
            unmade.append(call)
    unmade.sort(key=wanted.index)
    found = []
    for find in (_same_tool, _other_tool):
        for call in list(unmade):
            if made := find(trace, call, spare, refused):
                (refused if made.failed else spare).remove(made)
                unmade.remove(call)
                found.append(Mismatch(call, made))
    named = {call.name for call in everything}
    # A user's tools are not marked, and many that only look have names that do not say so.
    extra = [use for use in spare if _changes_state(trace, use.name) and (not use.by_user or use.name in named)]
    found += [Mismatch(None, use) for use in extra]
    return sorted(found, key=lambda each: each.made.step if each.made else 0) + [Mismatch(c, None) for c in unmade]


def wrong_arguments(wanted: ExpectedCall, made: ToolUse) -> list[str]:
    given = made.arguments
    return [name for name, value in wanted.arguments.items() if name not in given or not _agrees(value, given[name])]


def _agrees(wanted: Any, given: Any) -> bool:
    """Fields that the expected call does not have are no mistake: tools ignore them."""
    if isinstance(wanted, dict) and isinstance(given, dict):
        return all(name in given and _agrees(value, given[name]) for name, value in wanted.items())
    if isinstance(wanted, list) and isinstance(given, list):
        return len(wanted) == len(given) and all(map(_agrees, wanted, given))
    return same_value(wanted, given)


def _changes_state(trace: Trace, tool: str) -> bool:
    return tool != HAND_TO_HUMAN and trace.writes(tool)


def _is_call(wanted: ExpectedCall, use: ToolUse) -> bool:
    return use.name == wanted.name and not wrong_arguments(wanted, use)


def _same_tool(trace: Trace, wanted: ExpectedCall, spare: list[ToolUse], refused: list[ToolUse]) -> ToolUse | None:
    """The nearest try with the right tool. One that took effect comes before one that was refused."""
    tries = [use for use in (*spare, *reversed(refused)) if use.name == wanted.name]
    if done := [use for use in tries if not use.failed]:
        return max(done, key=lambda use: _shared(wanted, use))
    return None if _other_tool(trace, wanted, spare, []) else max(tries, key=lambda u: _shared(wanted, u), default=None)


def _other_tool(trace: Trace, wanted: ExpectedCall, spare: list[ToolUse], refused: list[ToolUse]) -> ToolUse | None:
    """A call of the same kind, a change or a look-up, with a tool that was not asked for there."""
    kind, named = _changes_state(trace, wanted.name), {call.name for call in expected_calls(trace)}
    others = [u for u in spare if _changes_state(trace, u.name) == kind and u.name != HAND_TO_HUMAN and not u.by_user]
    others += [use for use in refused if use.result.unknown_tool or trace.holders(use.name) == set()]
    likely = [use for use in others if _shared(wanted, use) or use.name not in named]
    return max(likely, key=lambda use: _shared(wanted, use), default=None)


def _shared(wanted: ExpectedCall, use: ToolUse) -> int:
    return len(set(leaves(dict(wanted.arguments))) & set(leaves(use.arguments)))
