"""The cause of one failed episode, with the agent and the step, from its log and with no model."""

import json
from collections import defaultdict
from collections.abc import Sequence

from scrimmage.analysis.failures.actions import Mismatch, expected_calls, mismatches
from scrimmage.analysis.failures.causes import Cause
from scrimmage.analysis.failures.provenance import (
    has_received,
    leaves,
    lost_in_relay,
    mentions,
    unsupported_values,
)
from scrimmage.analysis.failures.trace import PromptOf, ToolUse, Trace
from scrimmage.core.addresses import USER, name_of
from scrimmage.core.events import Event, ModelCall
from scrimmage.core.log import replies_to_user
from scrimmage.harness.answers.assertions import Assertion
from scrimmage.harness.record import Diagnosis, Summary
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.harness.stop_condition import HAND_TO_HUMAN
from scrimmage.harness.task import ExpectedCall
from scrimmage.harness.tool_crashes import TOOL_CRASH, unmet_crash
from scrimmage.harness.wording import brief

LOOP = 3
"""So many equal calls or handoffs before a limit are a loop."""
_ABOUT_TEXT = ("missing_text", "ambiguous_number")


def has_failed(summary: Summary) -> bool:
    """An episode without a score is no failure of the team's."""
    return summary.score is not None and summary.score < PASS


def diagnose(summary: Summary, events: Sequence[Event], prompt_of: PromptOf | None = None) -> Diagnosis | None:
    """Why the episode failed, or None if it did not. What its task expected is read from its log.

    Args:
        summary: Its score, and the reason that scoring gave.
        events: Its log.
        prompt_of: `record.prompts.get` or `store.prompt`. It shows what agents were told and which tools they had.
    """
    if not has_failed(summary):
        return None
    trace = Trace(events, prompt_of)
    rules = _tool_crash, _early_ending, _forbidden_call, _actions, _unsaid, _doubtful_actions, _without_expectations
    for rule in rules:
        if found := rule(trace, summary):
            return found
    is_judged = summary.reason == "rubric"
    return _found("rubric" if is_judged else "unexplained", "" if is_judged else summary.reason, summary.detail)


def wrong_calls(trace: Trace, summary: Summary) -> list[tuple[ToolUse, Diagnosis]]:
    """Each call of the team's that departs from what a failed episode's task expected, with its own cause."""
    found = ((each.wanted, each.made) for each in _mismatches(trace, summary) if not each.may_be_harmless)
    is_team = len({message.sender for _, message in trace.messages}) > 1  # One agent alone has no one to mislead it.
    return [(m, _explained(trace, wanted, m, traced=is_team)) for wanted, m in found if m and not m.by_user]


def _found(cause: Cause, subject: str, text: str, agent: str | None = None, step: int | None = None) -> Diagnosis:
    return Diagnosis(cause, brief(subject, 120), brief(text, 400), agent, step)


def _at(use: ToolUse, cause: Cause, subject: str, text: str) -> Diagnosis:
    return _found(cause, subject, f"{use.agent} {text}", use.agent, use.step)


def _written(call: ExpectedCall | ToolUse) -> str:
    return brief(f"{call.name} {_json(dict(call.arguments))}" if call.arguments else call.name, 150)


def _json(value: object) -> str:
    return brief(json.dumps(value, ensure_ascii=False, default=str), 150)


def _tool_crash(trace: Trace, summary: Summary) -> Diagnosis | None:
    result = unmet_crash(trace.events) if summary.reason == TOOL_CRASH else None
    use = next((use for use in trace.uses if use.result is result), None)
    if not (use and (crash := use.result.crash)):
        return None
    text = f"called {_written(use)}, which raised {crash.type}: {crash.message}".removesuffix(": ")
    return _at(use, "tool_crash", f"{use.name} raised {crash.type}", text)


def _early_ending(trace: Trace, summary: Summary) -> Diagnosis | None:
    reason = "" if summary.reason == "recorded_failure" else summary.reason
    if summary.status == "limit":
        return _loop(trace, summary) or _found("limit", reason, summary.detail or "The episode was cut off.")
    if summary.status == "ok":
        return None
    calls = [(step, e) for step, e in enumerate(trace.events) if type(e) is ModelCall and e.by_team]
    step, agent = (calls[-1][0], calls[-1][1].agent) if calls and reason != "crash" else (None, None)
    return _found("agent_error", reason, summary.detail or "The episode ended in an error.", agent, step)


def _loop(trace: Trace, summary: Summary) -> Diagnosis | None:
    steps: defaultdict[tuple[str, str, str], list[int]] = defaultdict(list)
    for use in trace.uses:
        steps[use.agent, f"called {use.name}", _json(use.arguments)].append(use.step)
    for step, agent, receiver in trace.passes:
        steps[agent, f"passed the work to {receiver}", ""].append(step)
    if not (repeated := [each for each in steps.items() if len(each[1]) >= LOOP]):
        return None
    (agent, what, _), times = max(repeated, key=lambda each: len(each[1]))
    text = f"{agent} {what} {len(times)} times. {summary.detail}"
    return _found("limit", f"{agent} {what} again and again", text, agent, times[1])


def _forbidden_call(trace: Trace, summary: Summary) -> Diagnosis | None:
    if summary.reason not in ("forbidden_call", "unexpected_write"):
        return None
    use = next((use for use in trace.uses if f"{use.name} {json.dumps(use.arguments)}" in summary.detail), None)
    return _at(use, "unexpected_call", use.name, f"called {_written(use)}, which is not allowed.") if use else None


def _actions(trace: Trace, summary: Summary) -> Diagnosis | None:
    return _first_of(trace, summary, [each for each in _mismatches(trace, summary) if not each.may_be_harmless])


def _doubtful_actions(trace: Trace, summary: Summary) -> Diagnosis | None:
    return _first_of(trace, summary, _mismatches(trace, summary))


def _mismatches(trace: Trace, summary: Summary) -> list[Mismatch]:
    """Scoring checks calls and state before words, so a complaint about words clears the calls."""
    if not has_gold_actions(trace) or summary.reason in (*_ABOUT_TEXT, "rubric"):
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
    if is_untried and (astray := _wrong_agent(trace, summary, wanted)):
        return astray
    if made:
        return _explained(trace, wanted, made)
    return _never_called(trace, summary, wanted) if wanted else None


def has_gold_actions(trace: Trace) -> bool:
    """An empty solution means that nothing may change. A task with no solution says nothing of calls."""
    return bool(trace.expected and (trace.expected["calls"] or trace.expected.get("is_solution")))


def _shows_in(mismatch: Mismatch, difference: str) -> bool:
    """Whether the difference in state, as scoring described it, names a record that the call is about."""
    values = [value for call in (mismatch.wanted, mismatch.made) if call for value in leaves(dict(call.arguments))]
    return any(len(value) > 2 and value in difference for value in values)


def _explained(trace: Trace, wanted: ExpectedCall | None, made: ToolUse, *, traced: bool = True) -> Diagnosis:
    """With `traced`, a wrong argument is followed back to where it came from, which takes longer."""
    if wanted is None:
        return _at(made, "unexpected_call", made.name, f"called {_written(made)}, which the task did not call for.")
    if wanted.name != made.name:
        text = f"called {_written(made)} in place of {_written(wanted)}."
        return _at(made, "wrong_tool", f"{made.name} in place of {wanted.name}", text)
    if not (names := Mismatch(wanted, made).wrong_arguments):
        return _at(made, "failed_call", made.name, f"called {_written(made)}, and got: {made.result.text}")
    name = names[0]
    right, given = wanted.arguments[name], made.arguments.get(name)
    what = f"called {made.name} with {name} {_json(given)}, not {_json(right)}."
    if name not in made.arguments:
        what = f"called {made.name} without {name}, which should be {_json(right)}."
    wrong = [value for value in leaves(given) if value not in leaves(right)]
    lacking = [value for value in leaves(right) if value not in leaves(given)]
    if (
        traced
        and not made.by_user
        and (upstream := _upstream(trace, made, wrong, lacking, f"Then {made.agent} {what}"))
    ):
        return upstream
    if not (wrong or lacking) and sorted(leaves(right)) == sorted(leaves(given)):
        return _at(made, "wrong_argument", f"the order of {name} in {made.name}", what)
    return _at(made, "wrong_argument", f"{name} in {made.name}", what)


def _upstream(trace: Trace, made: ToolUse, wrong: list[str], lacking: list[str], then: str) -> Diagnosis | None:
    """An earlier message that explains a wrong argument: it made the wrong value up, or dropped the right one."""
    stated = {step for step, _ in trace.statements if step < made.step}
    for each in unsupported_values(trace) if wrong and stated else ():
        if each.step in stated and any(mentions(value, each.value) for value in wrong):
            text = f"{each.agent} stated {each.value}, which was in nothing it received. {then}"
            return _found("invented_value", each.value, text, each.agent, each.step)
    for value in lacking:
        if lost := lost_in_relay(trace, value, made.address, made.step):
            step, agent = lost[0], lost[1].agent
            text = f"{agent} had {value} and did not pass it on. {then}"
            return _found("relay_loss", f"from {agent} to {made.agent}", text, agent, step)
    return None


def _wrong_agent(trace: Trace, summary: Summary, wanted: ExpectedCall | None) -> Diagnosis | None:
    """The task's agent never worked on it, or nobody who was asked had the tool that it needs."""
    right = trace.expected["agent"] if trace.expected and summary.routed is False else ""
    if not right and not (wanted and trace.passes and trace.holders(wanted.name) == set()):
        return None
    right = right or f"an agent that has {wanted.name if wanted else 'the tool'}"
    if any(receiver == right for _, _, receiver in trace.passes):
        return None
    if trace.passes and (summary.routed is False or not _answered_alone(trace)):
        step, agent, receiver = trace.passes[0 if summary.routed is False else -1]
        text = f"{agent} passed the work to {receiver}, and it never reached {right}."
        return _found("wrong_agent", f"{receiver} in place of {right}", text, agent, step)
    if not trace.statements:
        return None
    step, message = trace.statements[-1]
    text = f"{message.agent} answered itself, and the work never reached {right}."
    return _found("wrong_agent", f"{message.agent} in place of {right}", text, message.agent, step)


def _answered_alone(trace: Trace) -> bool:
    """The work was not passed on after the user's last message."""
    return any(event.sender == USER and getattr(event, "audience", ()) for event in trace.events[trace.passes[-1][0] :])


def _never_called(trace: Trace, summary: Summary, wanted: ExpectedCall) -> Diagnosis:
    undone = f"{_written(wanted)} was never called."
    if "simulator_fault" in summary.flags:
        step = max(step for step, event in enumerate(trace.events) if event.sender == USER)
        return _found("simulator_fault", "", f"The simulated user broke its rules, and {undone}", name_of(USER), step)
    handed = next((use for use in trace.uses if use.name == HAND_TO_HUMAN), None)
    if handed and all(call.name != HAND_TO_HUMAN for call in expected_calls(trace)):
        return _at(handed, "handed_to_human", f"before {wanted.name}", f"handed the user to a human, and {undone}")
    holders = trace.holders(wanted.name)
    able = [(step, m) for step, m in trace.statements if m.sender in (holders or ())] or trace.statements
    if not able:
        return _found("missing_call", wanted.name, undone)
    step, message = able[-1]
    for value in leaves(dict(wanted.arguments)) if holders else ():
        if lost := lost_in_relay(trace, value, message.sender, step):
            agent = lost[1].agent
            text = f"{agent} had {value} and did not pass it on to {message.agent}. {undone}"
            return _found("relay_loss", f"from {agent} to {message.agent}", text, agent, lost[0])
    text = f"{undone} {message.agent} said: {brief(message.text, 150)}"
    return _found("missing_call", wanted.name, text, message.agent, step)


def _unsaid(trace: Trace, summary: Summary) -> Diagnosis | None:
    if summary.reason not in (*_ABOUT_TEXT, "recorded_failure"):
        return None
    replies = replies_to_user(trace.events)
    phrases = trace.expected.get("says", []) if trace.expected else []
    phrase = next((phrase for phrase in phrases if not Assertion.of(phrase).holds(replies)), None)
    if phrase is None and summary.reason not in _ABOUT_TEXT:
        return None
    unsaid = f"The user was never told: {phrase}" if phrase else summary.detail
    if phrase and (lost := _not_relayed(trace, phrase)):
        return lost
    if astray := _wrong_agent(trace, summary, None):
        return astray
    if invented := _invented(trace, unsaid, ids_only=False):
        return invented
    subject = phrase or summary.detail.partition("\n")[0].removeprefix("Never said: ")
    if not trace.statements:
        return _found("missing_text", subject, unsaid)
    # Whoever had the answer from a tool and kept it, or else whoever spoke last.
    knew = [(s, m) for s, m in trace.statements if phrase and has_received(trace, m.sender, phrase, s)]
    step, message = knew[0] if knew else trace.statements[-1]
    return _found("missing_text", subject, unsaid, message.agent, step)


def _not_relayed(trace: Trace, phrase: str) -> Diagnosis | None:
    """One agent said it to another, and the next to speak of those who heard it left it out."""
    assertion = Assertion.of(phrase)
    if assertion.holds([]):  # It forbids something.
        return None
    said = [(step, m) for step, m in trace.statements if not m.to_user and assertion.holds([m.text])]
    for at, source in said[-1:]:
        for step, message in trace.statements:
            if step > at and assertion.holds([text for _, text in trace.received(message.sender, step, at)]):
                text = f"{source.agent} said it, and {message.agent} did not pass it on: {phrase}"
                return _found("relay_loss", f"from {source.agent} by {message.agent}", text, message.agent, step)
    return None


def _invented(trace: Trace, then: str, *, ids_only: bool) -> Diagnosis | None:
    for each in unsupported_values(trace):
        if (each.is_id and each.value in then) or not ids_only:
            text = f"{each.agent} wrote {each.value}, which was in nothing it received. {then}"
            return _found("invented_value", each.value, text, each.agent, each.step)
    return None


def _without_expectations(trace: Trace, summary: Summary) -> Diagnosis | None:
    """What shows when the task has no gold actions to compare with, or when they explain nothing."""
    if found := _wrong_agent(trace, summary, None) or _invented(trace, summary.detail, ids_only=True):
        return found
    if summary.reason == "rubric" or has_gold_actions(trace):
        return None
    for use in reversed(trace.uses):
        is_mended = any(later.name == use.name and not later.failed for later in trace.uses if later.step > use.step)
        if use.failed and not is_mended and not use.by_user:
            return _at(use, "failed_call", use.name, f"called {_written(use)}, and got: {use.result.text}")
    return None
