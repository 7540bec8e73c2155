"""The cause of one failed episode, with the agent and the step, from its log and with no model."""

from collections.abc import Sequence

from scrimmage.analysis.failures.rules.calls import doubtful_action, forbidden_call, has_gold_actions, wrong_action
from scrimmage.analysis.failures.rules.endings import early_ending, tool_crash
from scrimmage.analysis.failures.rules.replies import invented_value, unsaid_text
from scrimmage.analysis.failures.rules.routing import wrong_agent
from scrimmage.analysis.failures.rules.wording import at_call, diagnosis_of, written_call
from scrimmage.analysis.failures.trace import PromptOf, Trace
from scrimmage.core.events import Event
from scrimmage.harness.record import Diagnosis, Summary
from scrimmage.harness.scoring.pass_k import PASS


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
    rules = tool_crash, early_ending, forbidden_call, wrong_action, unsaid_text, doubtful_action, _without_expectations
    for rule in rules:
        if found := rule(trace, summary):
            return found
    is_judged = summary.reason == "rubric"
    return diagnosis_of("rubric" if is_judged else "unexplained", "" if is_judged else summary.reason, summary.detail)


def _without_expectations(trace: Trace, summary: Summary) -> Diagnosis | None:
    """What shows when the task has no gold actions to compare with, or when they explain nothing."""
    if found := wrong_agent(trace, summary, None) or invented_value(trace, summary.detail, ids_only=True):
        return found
    if summary.reason == "rubric" or has_gold_actions(trace):
        return None
    for use in reversed(trace.uses):
        is_mended = any(later.name == use.name and not later.failed for later in trace.uses if later.step > use.step)
        if use.failed and not is_mended and not use.by_user:
            return at_call(use, "failed_call", use.name, f"called {written_call(use)}, and got: {use.result.text}")
    return None
