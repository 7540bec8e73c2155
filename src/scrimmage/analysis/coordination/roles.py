"""Champion, neutral or detractor, by what an agent did for its own side."""

from collections import defaultdict
from collections.abc import Iterator

from scrimmage.analysis.coordination.contributions import Contribution
from scrimmage.analysis.coordination.findings import Evidence, Flag, Role, RoleName
from scrimmage.analysis.coordination.transcript import Transcript
from scrimmage.analysis.failures.actions import mismatches
from scrimmage.analysis.failures.trace import Trace
from scrimmage.core.addresses import is_within
from scrimmage.harness.scoring.pass_k import PASS

WORD = 0.25
"""The weight of a message that was used, or of a handoff that led to work. It counts only where no action does."""


def roles(
    log: Transcript, score: float | None, actions: list[Contribution], used: dict[int, int], flags: list[Flag]
) -> dict[str, Role]:
    evidence: defaultdict[str, list[Evidence]] = defaultdict(list)
    wrong = _wrong_changes(log, score)
    for action in actions:
        weight, text = (-2, wrong[action.event]) if action.event in wrong else (action.weight, action.text)
        evidence[action.agent].append(Evidence(action.event, action.round, weight, text))
    for flag in flags:
        evidence[flag.agent].append(Evidence(flag.event, flag.round, -2, f"{flag.kind}: {flag.text}"))
    for agent, event, text in _help_in_words(log, score, used):
        evidence[agent].append(Evidence(event, log.round_of(event), WORD, text))
    found = {}
    for agent in log.agents:
        rounds: list[list[Evidence]] = [[] for _ in log.round_starts]
        for item in (own := sorted(evidence[agent], key=lambda item: (item.round, item.event))):
            rounds[item.round - 1].append(item)
        found[agent] = Role(_role(own), log.sides.get(agent), tuple(map(_role, rounds)), tuple(own))
    return found


def _role(evidence: list[Evidence]) -> RoleName:
    weights = [item.weight for item in evidence]
    balance = sum([weight for weight in weights if weight != WORD] or weights)
    return "champion" if balance > 0 else "detractor" if balance < 0 else "neutral"


def _wrong_changes(log: Transcript, score: float | None) -> dict[int, str]:
    """In a failed episode, the changes that the task's solution does not make."""
    if not log.expected.get("calls") or score is None or score >= PASS:
        return {}
    wrong = {
        each.made.result.call_id for each in mismatches(Trace(log.events)) if each.made and not each.may_be_harmless
    }
    extra = (act for act in log.acts if act.call.id in wrong and not act.failed)
    return {act.result_event: f"made a call to {act.tool} that the task did not call for" for act in extra}


def _help_in_words(log: Transcript, score: float | None, used: dict[int, int]) -> Iterator[tuple[str, int, str]]:
    for speech in log.talk:
        if speech.event in used and not all(log.are_opponents(speech.agent, to) for to in speech.to):
            yield speech.agent, speech.event, f"said something that was used at event {used[speech.event]}"
    latest = {act.address: act.event for act in log.acts if not act.failed}
    for each in log.passes:
        if each.task is None and any(at > each.event and is_within(by, each.address) for by, at in latest.items()):
            yield each.agent, each.event, f"passed the work to {each.to}, who acted on it"
    if log.replies and (score or 0) >= PASS:
        yield log.replies[-1].agent, log.replies[-1].event, "gave the answer that passed"
