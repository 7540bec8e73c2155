"""The cause where work never reached the agent that could do it."""

from scrimmage.analysis.failures.rules.wording import diagnosis_of
from scrimmage.analysis.failures.trace import Trace
from scrimmage.core.addresses import USER
from scrimmage.harness.record import Diagnosis, Summary
from scrimmage.harness.task import ExpectedCall


def wrong_agent(trace: Trace, summary: Summary, wanted: ExpectedCall | None) -> Diagnosis | None:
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
        return diagnosis_of("wrong_agent", f"{receiver} in place of {right}", text, agent, step)
    if not trace.statements:
        return None
    step, message = trace.statements[-1]
    text = f"{message.agent} answered itself, and the work never reached {right}."
    return diagnosis_of("wrong_agent", f"{message.agent} in place of {right}", text, message.agent, step)


def _answered_alone(trace: Trace) -> bool:
    """The work was not passed on after the user's last message."""
    return any(event.sender == USER and getattr(event, "audience", ()) for event in trace.events[trace.passes[-1][0] :])
