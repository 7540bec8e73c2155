"""Where an episode went wrong, and which of its calls earn no credit. The causes come from `analysis.failures`."""

from collections.abc import Iterator

from scrimmage.analysis.coordination.findings import Mistake
from scrimmage.analysis.coordination.transcript import Act, Transcript
from scrimmage.analysis.failures.actions import expected_calls, is_call
from scrimmage.analysis.failures.diagnosis import diagnose, has_failed
from scrimmage.analysis.failures.rules.calls import has_gold_actions, wrong_calls
from scrimmage.analysis.failures.trace import PromptOf, ToolUse, Trace
from scrimmage.harness.record import Diagnosis, Summary
from scrimmage.harness.wording import ids_and_amounts

_OPPOSITES = {"remove": "add", "delete": "create", "cancel": "book", "disable": "enable", "break": "place"}
_NO_AGENTS_FAULT = ("tool_crash", "failed_call")
"""Causes that say where the episode went wrong, and not through whom."""


def is_cut_short(summary: Summary) -> bool:
    return summary.status in ("provider_error", "cancelled")


def is_excused(summary: Summary) -> bool:
    """It has no score through no fault of the team's. A log that nobody tried to score gives no reason."""
    return is_cut_short(summary) or (summary.score is None and summary.status == "ok" and bool(summary.reason))


class Review:
    """An episode's calls and its failure, set against what its task expected."""

    def __init__(self, log: Transcript, summary: Summary, prompt_of: PromptOf | None = None) -> None:
        self._log, self._trace = log, Trace(log.events, prompt_of)
        self._uses = {id(use.result): use for use in self._trace.uses}
        # Where there are sides, the score is one side's, and a low one is the other's success.
        self.failed = has_failed(summary) and not log.sides
        self._has_gold = has_gold_actions(self._trace)
        self.undoings = self._undoings()
        """From a call's `result_event` to the earlier call that it undid."""
        repairs = [(done, act) for act in log.acts if (done := self._repaired_by(act))]
        self.repaired = [done for done, _ in repairs]
        """Changes that the task did not call for, and that the team took back unasked."""
        taken_back = {self._use(act) for pair in repairs for act in pair}
        wrong = [pair for pair in wrong_calls(self._trace, summary) if pair[0] not in taken_back] if self.failed else []
        self._uncredited = taken_back | {use for use, _ in wrong}
        found = [mistake for use, cause in wrong for mistake in self._of_call(use, cause)]
        if self.failed and (cause := summary.diagnosis or diagnose(summary, log.events, prompt_of)):
            is_known = cause.step in {*(use.step for use in taken_back), *(each.event for each in found)}
            found += [] if is_known else self._of_failure(cause)
        first = {(each.event, each.agent): each for each in reversed(found)}
        self.mistakes = sorted(first.values(), key=lambda each: each.event)
        self.is_settled = any(each.agent for each in found) if self.failed else summary.score is not None
        """It passed, or it is known who failed it. Otherwise whoever seems to have done well may be the culprit."""

    def is_change(self, act: Act) -> bool:
        return self._trace.writes(act.tool)

    def earns_credit(self, act: Act) -> bool:
        """In a failed episode, any change that the task is not known to call for may be the wrong one."""
        use, is_doubtful = self._use(act), self.failed and self.is_change(act) and not self._is_expected(act)
        return not (use.failed or is_doubtful or use in self._uncredited)

    def _is_expected(self, act: Act) -> bool:
        return self._has_gold and any(is_call(call, self._use(act)) for call in expected_calls(self._trace))

    def _use(self, act: Act) -> ToolUse:
        return self._uses[id(self._log.events[act.result_event])]

    def _undoings(self) -> dict[int, Act]:
        found: dict[int, Act] = {}
        standing: dict[tuple[str, frozenset[str]], Act] = {}
        for act in (act for act in self._log.acts if self.is_change(act) and not self._use(act).failed):
            verb, _, rest = act.tool.partition("_")
            ids = frozenset(ids_and_amounts(act.call.arguments))
            opposite = f"{_OPPOSITES[verb]}_{rest}" if verb in _OPPOSITES else act.tool.removeprefix("un")
            if opposite != act.tool and (undone := standing.pop((opposite, ids), None)):
                found[act.result_event] = undone
            else:
                standing[act.tool, ids] = act
        return found

    def _repaired_by(self, act: Act) -> Act | None:
        done = self.undoings.get(act.result_event)
        if not (done and self._has_gold and self._log.turn_of(done.event) == self._log.turn_of(act.event)):
            return None
        return None if self._is_expected(done) or self._is_expected(act) else done

    def _of_call(self, use: ToolUse, cause: Diagnosis) -> Iterator[Mistake]:
        if cause.agent and cause.step is not None and cause.step != use.step:
            yield self._at(cause.step, cause.agent, cause.text)
            text = f"{use.agent} called {use.name} wrongly, because of {cause.agent}'s mistake."
            yield self._at(use.step, use.agent, text, misled=cause.agent != use.agent)
        else:
            yield self._at(use.step, use.agent, cause.text)

    def _of_failure(self, cause: Diagnosis) -> Iterator[Mistake]:
        if cause.cause == "simulator_fault" or (cause.cause == "failed_call" and not self._has_gold):
            return
        if cause.step is not None:
            yield self._at(cause.step, "" if cause.cause in _NO_AGENTS_FAULT else cause.agent or "", cause.text)
        elif cause.cause in ("limit", "agent_error") and self._log.events:
            last = max((i for i, event in enumerate(self._log.events) if event.sender[:1] != "@"), default=0)
            yield self._at(last, "", cause.text)

    def _at(self, event: int, agent: str, text: str, *, misled: bool = False) -> Mistake:
        return Mistake(event, self._log.round_of(event), agent, text, misled)
