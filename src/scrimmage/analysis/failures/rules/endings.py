"""Causes in how an episode ended: a tool's crash, a limit, a loop or an error."""

from collections import defaultdict

from scrimmage.analysis.failures.rules.wording import at_call, brief_json, diagnosis_of, written_call
from scrimmage.analysis.failures.trace import Trace
from scrimmage.core.events import ModelCall
from scrimmage.harness.record import Diagnosis, Summary
from scrimmage.harness.tool_crashes import TOOL_CRASH, unmet_crash

LOOP = 3
"""So many equal calls or handoffs before a limit are a loop."""


def tool_crash(trace: Trace, summary: Summary) -> Diagnosis | None:
    result = unmet_crash(trace.events) if summary.reason == TOOL_CRASH else None
    use = next((use for use in trace.uses if use.result is result), None)
    if not (use and (crash := use.result.crash)):
        return None
    text = f"called {written_call(use)}, which raised {crash.type}: {crash.message}".removesuffix(": ")
    return at_call(use, "tool_crash", f"{use.name} raised {crash.type}", text)


def early_ending(trace: Trace, summary: Summary) -> Diagnosis | None:
    reason = "" if summary.reason == "recorded_failure" else summary.reason
    if summary.status == "limit":
        return _loop(trace, summary) or diagnosis_of("limit", reason, summary.detail or "The episode was cut off.")
    if summary.status == "ok":
        return None
    calls = [(step, e) for step, e in enumerate(trace.events) if type(e) is ModelCall and e.by_team]
    step, agent = (calls[-1][0], calls[-1][1].agent) if calls and reason != "crash" else (None, None)
    return diagnosis_of("agent_error", reason, summary.detail or "The episode ended in an error.", agent, step)


def _loop(trace: Trace, summary: Summary) -> Diagnosis | None:
    steps: defaultdict[tuple[str, str, str], list[int]] = defaultdict(list)
    for use in trace.uses:
        steps[use.agent, f"called {use.name}", brief_json(use.arguments)].append(use.step)
    for step, agent, receiver in trace.passes:
        steps[agent, f"passed the work to {receiver}", ""].append(step)
    if not (repeated := [each for each in steps.items() if len(each[1]) >= LOOP]):
        return None
    (agent, what, _), times = max(repeated, key=lambda each: len(each[1]))
    text = f"{agent} {what} {len(times)} times. {summary.detail}"
    return diagnosis_of("limit", f"{agent} {what} again and again", text, agent, times[1])
