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

    @property
    def may_be_harmless(self) -> bool:
        """A gold action can itself be refused, and a list's order often means nothing."""
        wanted, made = self.wanted, self.made
        if not (wanted and made and wanted.name == made.name):
            return False
        return sorted(leaves(dict(wanted.arguments))) == sorted(leaves(made.arguments)) or not self.wrong_arguments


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
        if made := next((use for use in spare if is_call(call, use)), None):
            spare.remove(made)
        else:
            unmade.append(call)
    unmade.sort(key=wanted.index)
    found = []
    for find in (_same_tool, _related_tool, _refused_try):
        for call in list(unmade):
            if made := find(trace, call, spare, refused):
                (refused if made.failed else spare).remove(made)
                unmade.remove(call)
                found.append(Mismatch(call, made))
    named = {call.name for call in everything}
    if len(unmade) == 1 and (
        others := [u for u in _other_tools(trace, unmade[0], spare, refused) if u.name not in named]
    ):
        found.append(Mismatch(unmade.pop(), others[0]))  # Nothing else is missing that it could have been meant for.
        spare = [use for use in spare if use is not others[0]]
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


def is_call(wanted: ExpectedCall, use: ToolUse) -> bool:
    return use.name == wanted.name and not wrong_arguments(wanted, use)


def _same_tool(trace: Trace, wanted: ExpectedCall, spare: list[ToolUse], refused: list[ToolUse]) -> ToolUse | None:
    return _nearest(wanted, [use for use in spare if use.name == wanted.name])


def _related_tool(trace: Trace, wanted: ExpectedCall, spare: list[ToolUse], refused: list[ToolUse]) -> ToolUse | None:
    """Another tool that was given one of the same values, or whose name ends in the same word."""
    others, thing = _other_tools(trace, wanted, spare, refused), wanted.name.rpartition("_")[2]
    return _nearest(wanted, [use for use in others if _shared(wanted, use) or use.name.endswith(f"_{thing}")])


def _refused_try(trace: Trace, wanted: ExpectedCall, spare: list[ToolUse], refused: list[ToolUse]) -> ToolUse | None:
    return _nearest(wanted, [use for use in reversed(refused) if use.name == wanted.name])


def _other_tools(trace: Trace, wanted: ExpectedCall, spare: list[ToolUse], refused: list[ToolUse]) -> list[ToolUse]:
    """The team's calls of the same kind, changes or look-ups, and its calls to tools that nobody has."""
    if wanted.name == HAND_TO_HUMAN:
        return []
    kind = _changes_state(trace, wanted.name)
    others = [u for u in spare if _changes_state(trace, u.name) == kind and u.name != HAND_TO_HUMAN]
    others += [use for use in refused if use.result.unknown_tool or trace.holders(use.name) == set()]
    return [use for use in others if not use.by_user and use.name != wanted.name]


def _nearest(wanted: ExpectedCall, uses: list[ToolUse]) -> ToolUse | None:
    return max(uses, key=lambda use: _shared(wanted, use), default=None)


def _shared(wanted: ExpectedCall, use: ToolUse) -> int:
    return len(set(leaves(dict(wanted.arguments))) & set(leaves(use.arguments)))
