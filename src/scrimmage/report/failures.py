"""What `why` prints."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping

from scrimmage.analysis.failures.explanation import Explanation
from scrimmage.analysis.failures.findings import Correction, ReplayFinding
from scrimmage.analysis.failures.groups import FailureGroup
from scrimmage.harness.record import Key
from scrimmage.harness.wording import brief
from scrimmage.report.formatting import counted, dollars, percent

MOST_NAMED = 4
MOST_FINDINGS = 20


def explanation_lines(explanation: Explanation, source: str, *, is_folder: bool) -> Iterator[str]:
    failed = len(explanation.failures)
    unscored = f" {explanation.unscored:,} more have no score, and are left out." * bool(explanation.unscored)
    yield f"{failed:,} of {counted(explanation.scored, 'scored episode')} failed.{unscored}"
    for group in explanation.groups:
        yield ""
        yield from _group(group, failed)
        yield f"       Open:    {_opening(group.example.key, source, is_folder)}"
    if explanation.findings:
        yield ""
        yield from _replays(list(explanation.findings.values()), failed)


def _group(group: FailureGroup, failed: int) -> Iterator[str]:
    yield f"{group.count:>5,}  {group.title} ({percent(group.count / failed)})"
    for label, counts in (("What:", group.subjects), ("Agents:", group.agents), ("Teams:", group.teams)):
        if counts:
            yield f"       {label:<9}{_commonest(counts)}"
    found = group.example.diagnosis
    step = "" if found.step is None else f", step {found.step}"
    yield f"       Example: {_episode(group.example.key)}{step}. {found.text}".rstrip()


def _commonest(counts: Mapping[str, int]) -> str:
    named = [f"{name} ({count:,})" for name, count in list(counts.items())[:MOST_NAMED]]
    return "; ".join(named + [f"and {len(counts) - MOST_NAMED:,} more"] * (len(counts) > MOST_NAMED))


def _episode(key: Key) -> str:
    distractors = f" with {counted(key.distractors, 'distractor')}" * bool(key.distractors)
    return f"{key.team}{distractors}, task {key.task}" + f", trial {key.trial}" * bool(key.trial)


def _opening(key: Key, source: str, is_folder: bool) -> str:
    which = [source, "--team", key.team, "--task", str(key.task)]
    if not is_folder:
        return shlex.join(["scrimmage", "analyze", *which])
    return shlex.join(["scrimmage", "whatif", *which, "--trial", str(key.trial), "--distractors", str(key.distractors)])


def _replays(findings: list[ReplayFinding], failed: int) -> Iterator[str]:
    outcomes = Counter(finding.outcome for finding in findings)
    costs = [finding.cost for finding in findings]
    cost = dollars(None if None in costs else sum(each or 0 for each in costs))
    yield (
        f"Replayed {len(findings):,} of {failed:,}: {outcomes['lost_at_step']:,} lost at a step, "
        f"{outcomes['fails_from_start']:,} failing from the start, {outcomes['undecided']:,} undecided "
        f"({counted(sum(finding.model_calls for finding in findings), 'model call')}, cost {cost})."
    )
    if agents := Counter(finding.agent for finding in findings if finding.confirmed and finding.agent):
        yield f"Confirmed at fault: {_commonest(dict(agents.most_common()))}"
    for finding in findings[:MOST_FINDINGS]:
        yield f"  {_episode(finding.key)}: {replay_line(finding)} {finding.note}".rstrip()
        if finding.correction:
            yield f"    {correction_line(finding.correction)}"
    if len(findings) > MOST_FINDINGS:
        yield f"  and {len(findings) - MOST_FINDINGS:,} more, which --json lists."


def replay_line(finding: ReplayFinding) -> str:
    def passed(*, in_time: bool) -> str:
        some = [each for each in finding.reruns if (finding.step is None or each.step <= finding.step) == in_time]
        return f"{sum(each.passes for each in some)} of {sum(each.runs for each in some)}"

    if finding.step is None:
        what = "it fails from the start" if finding.outcome == "fails_from_start" else "cannot tell"
        return f"{what}. {passed(in_time=True)} reruns passed." if finding.reruns else f"{what}."
    what = "lost" if finding.confirmed else "cannot tell, but likeliest lost"
    later = f", and {passed(in_time=False)} from later" * any(each.step > finding.step for each in finding.reruns)
    evidence = f"{passed(in_time=True)} reruns passed from there or earlier{later}."
    return f"{what} by {finding.agent} at step {finding.step}. {evidence}"


def correction_line(correction: Correction) -> str:
    calls = (f"{name} {json.dumps(arguments, ensure_ascii=False)}" for name, arguments in correction.calls)
    tested = f"{correction.passes} of {correction.runs} reruns passed" if correction.runs else "not tried"
    verdict = "Confirmed" if correction.confirmed else "Unconfirmed"
    return (
        f"{verdict} correction of step {correction.step} ({tested}): {brief(' '.join([correction.text, *calls]), 200)}"
    )
