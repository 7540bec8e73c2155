"""Causes in tool calls: those that were forbidden, wrong or never made."""

import json

from scrimmage.analysis.failures.actions import Mismatch, expected_calls, mismatches
from scrimmage.analysis.failures.provenance import (
    leaves,
    lost_in_relay,
    mentions,
    unsupported_values,
)
from scrimmage.analysis.failures.rules.replies import ABOUT_TEXT
from scrimmage.analysis.failures.rules.routing import wrong_agent
from scrimmage.analysis.failures.rules.wording import at_call, brief_json, diagnosis_of, written_call
from scrimmage.analysis.failures.trace import ToolUse, Trace
from scrimmage.core.addresses import USER, name_of
from scrimmage.harness.record import Diagnosis, Summary
from scrimmage.harness.stop_condition import HAND_TO_HUMAN
from scrimmage.harness.task import ExpectedCall
from scrimmage.harness.wording import brief


def forbidden_call(trace: Trace, summary: Summary) -> Diagnosis | None:
    if summary.reason not in ("forbidden_call", "unexpected_write"):
        return None
    use = next((use for use in trace.uses if f"{use.name} {json.dumps(use.arguments)}" in summary.detail), None)
    return (
        at_call(use, "unexpected_call", use.name, f"called {written_call(use)}, which is not allowed.") if use else None
    )


def wrong_action(trace: Trace, summary: Summary) -> Diagnosis | None:
    return _first_of(trace, summary, [each for each in _mismatches(trace, summary) if not each.may_be_harmless])


def doubtful_action(trace: Trace, summary: Summary) -> Diagnosis | None:
    return _first_of(trace, summary, _mismatches(trace, summary))


def wrong_calls(trace: Trace, summary: Summary) -> list[tuple[ToolUse, Diagnosis]]:
    """Each call of the team's that departs from what a failed episode's task expected, with its own cause."""
    found = ((each.wanted, each.made) for each in _mismatches(trace, summary) if not each.may_be_harmless)
    is_team = len({message.sender for _, message in trace.messages}) > 1  # One agent alone has no one to mislead it.
    return [(m, _explained(trace, wanted, m, traced=is_team)) for wanted, m in found if m and not m.by_user]


def has_gold_actions(trace: Trace) -> bool:
    """An empty solution means that nothing may change. A task with no solution says nothing of calls."""
    return bool(trace.expected and (trace.expected["calls"] or trace.expected.get("is_solution")))


def _mismatches(trace: Trace, summary: Summary) -> list[Mismatch]:
    """Scoring checks calls and state before words, so a complaint about words clears the calls."""
    if not has_gold_actions(trace) or summary.reason in (*ABOUT_TEXT, "rubric"):
        return []
    if summary.reason == "missing_call":
        return [each for each in mismatches(trace, with_lookups=True) if each.wanted]
    return mismatches(trace)


def _first_of(trace: Trace, summary: Summary, found: list[Mismatch]) -> Diagnosis | None:
    if not found:
        return None
    first = next((each for each in found if _shows_in(each, summary.detail)), found[0])
    wanted, made = first.wanted, first.made
    is_untried = wanted and not (made and made.name == wanted.name)
    if is_untried and (astray := wrong_agent(trace, summary, wanted)):
        return astray
    if made:
        return _explained(trace, wanted, made)
    return _never_called(trace, summary, wanted) if wanted else None


def _shows_in(mismatch: Mismatch, difference: str) -> bool:
    """Whether the difference in state, as scoring described it, names a record that the call is about."""
    values = [value for call in (mismatch.wanted, mismatch.made) if call for value in leaves(dict(call.arguments))]
    return any(len(value) > 2 and value in difference for value in values)


def _explained(trace: Trace, wanted: ExpectedCall | None, made: ToolUse, *, traced: bool = True) -> Diagnosis:
    """With `traced`, a wrong argument is followed back to where it came from, which takes longer."""
    if wanted is None:
        return at_call(
            made, "unexpected_call", made.name, f"called {written_call(made)}, which the task did not call for."
        )
    if wanted.name != made.name:
        text = f"called {written_call(made)} in place of {written_call(wanted)}."
        return at_call(made, "wrong_tool", f"{made.name} in place of {wanted.name}", text)
    if not (names := Mismatch(wanted, made).wrong_arguments):
        return at_call(made, "failed_call", made.name, f"called {written_call(made)}, and got: {made.result.text}")
    name = names[0]
    right, given = wanted.arguments[name], made.arguments.get(name)
    what = f"called {made.name} with {name} {brief_json(given)}, not {brief_json(right)}."
    if name not in made.arguments:
        what = f"called {made.name} without {name}, which should be {brief_json(right)}."
    wrong = [value for value in leaves(given) if value not in leaves(right)]
    lacking = [value for value in leaves(right) if value not in leaves(given)]
    if (
        traced
        and not made.by_user
        and (upstream := _upstream(trace, made, wrong, lacking, f"Then {made.agent} {what}"))
    ):
        return upstream
    if not (wrong or lacking) and sorted(leaves(right)) == sorted(leaves(given)):
        return at_call(made, "wrong_argument", f"the order of {name} in {made.name}", what)
    return at_call(made, "wrong_argument", f"{name} in {made.name}", what)


def _upstream(trace: Trace, made: ToolUse, wrong: list[str], lacking: list[str], then: str) -> Diagnosis | None:
    """An earlier message that explains a wrong argument: it made the wrong value up, or dropped the right one."""
    stated = {step for step, _ in trace.statements if step < made.step}
    for each in unsupported_values(trace) if wrong and stated else ():
        if each.step in stated and any(mentions(value, each.value) for value in wrong):
            text = f"{each.agent} stated {each.value}, which was in nothing it received. {then}"
            return diagnosis_of("invented_value", each.value, text, each.agent, each.step)
    for value in lacking:
        if lost := lost_in_relay(trace, value, made.address, made.step):
            step, agent = lost[0], lost[1].agent
            text = f"{agent} had {value} and did not pass it on. {then}"
            return diagnosis_of("relay_loss", f"from {agent} to {made.agent}", text, agent, step)
    return None


def _never_called(trace: Trace, summary: Summary, wanted: ExpectedCall) -> Diagnosis:
    undone = f"{written_call(wanted)} was never called."
    if "simulator_fault" in summary.flags:
        step = max(step for step, event in enumerate(trace.events) if event.sender == USER)
        return diagnosis_of(
            "simulator_fault", "", f"The simulated user broke its rules, and {undone}", name_of(USER), step
        )
    handed = next((use for use in trace.uses if use.name == HAND_TO_HUMAN), None)
    if handed and all(call.name != HAND_TO_HUMAN for call in expected_calls(trace)):
        return at_call(handed, "handed_to_human", f"before {wanted.name}", f"handed the user to a human, and {undone}")
    holders = trace.holders(wanted.name)
    able = [(step, m) for step, m in trace.statements if m.sender in (holders or ())] or trace.statements
    if not able:
        return diagnosis_of("missing_call", wanted.name, undone)
    step, message = able[-1]
    for value in leaves(dict(wanted.arguments)) if holders else ():
        if lost := lost_in_relay(trace, value, message.sender, step):
            agent = lost[1].agent
            text = f"{agent} had {value} and did not pass it on to {message.agent}. {undone}"
            return diagnosis_of("relay_loss", f"from {agent} to {message.agent}", text, agent, lost[0])
    text = f"{undone} {message.agent} said: {brief(message.text, 150)}"
    return diagnosis_of("missing_call", wanted.name, text, message.agent, step)
