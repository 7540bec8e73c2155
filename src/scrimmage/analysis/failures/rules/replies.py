"""Causes in what was said: text that is missing, was not passed on, or was made up."""

from scrimmage.analysis.failures.provenance import (
    has_received,
    unsupported_values,
)
from scrimmage.analysis.failures.rules.routing import wrong_agent
from scrimmage.analysis.failures.rules.wording import diagnosis_of
from scrimmage.analysis.failures.trace import Trace
from scrimmage.core.log import replies_to_user
from scrimmage.harness.answers.assertions import Assertion
from scrimmage.harness.record import Diagnosis, Summary

ABOUT_TEXT = ("missing_text", "ambiguous_number")


def unsaid_text(trace: Trace, summary: Summary) -> Diagnosis | None:
    if summary.reason not in (*ABOUT_TEXT, "recorded_failure"):
        return None
    replies = replies_to_user(trace.events)
    phrases = trace.expected.get("says", []) if trace.expected else []
    phrase = next((phrase for phrase in phrases if not Assertion.of(phrase).holds(replies)), None)
    if phrase is None and summary.reason not in ABOUT_TEXT:
        return None
    unsaid = f"The user was never told: {phrase}" if phrase else summary.detail
    if phrase and (lost := _not_relayed(trace, phrase)):
        return lost
    if astray := wrong_agent(trace, summary, None):
        return astray
    if invented := invented_value(trace, unsaid, ids_only=False):
        return invented
    subject = phrase or summary.detail.partition("\n")[0].removeprefix("Never said: ")
    if not trace.statements:
        return diagnosis_of("missing_text", subject, unsaid)
    # Whoever had the answer from a tool and kept it, or else whoever spoke last.
    knew = [(s, m) for s, m in trace.statements if phrase and has_received(trace, m.sender, phrase, s)]
    step, message = knew[0] if knew else trace.statements[-1]
    return diagnosis_of("missing_text", subject, unsaid, message.agent, step)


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
                return diagnosis_of("relay_loss", f"from {source.agent} by {message.agent}", text, message.agent, step)
    return None


def invented_value(trace: Trace, then: str, *, ids_only: bool) -> Diagnosis | None:
    for each in unsupported_values(trace):
        if (each.is_id and each.value in then) or not ids_only:
            text = f"{each.agent} wrote {each.value}, which was in nothing it received. {then}"
            return diagnosis_of("invented_value", each.value, text, each.agent, each.step)
    return None
