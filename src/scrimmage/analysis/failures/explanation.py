"""All that is known of why a folder's episodes failed: what their logs show, and what replays found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from scrimmage.analysis.failures.findings import ReplayFinding, read_findings
from scrimmage.analysis.failures.groups import FailedEpisode, FailureGroup, failed_episodes, group_failures
from scrimmage.harness.record import Diagnosis, Key, Summary
from scrimmage.harness.store import Store


class Blame(NamedTuple):
    agent: str | None
    step: int | None
    confirmed: bool


def blame(diagnosis: Diagnosis, finding: ReplayFinding | None) -> Blame:
    """Replay overrules the log. Where reruns were scored and none passed, nobody is blamed."""
    if finding and (finding.agent or (finding.reruns and not any(each.passes for each in finding.reruns))):
        return Blame(finding.agent, finding.step, finding.confirmed)
    return Blame(diagnosis.agent, diagnosis.step, False)


@dataclass(frozen=True)
class Explanation:
    scored: int
    unscored: int
    """Episodes that were looked at. Those without a score are no failures."""
    failures: list[FailedEpisode]
    groups: list[FailureGroup]
    findings: dict[Key, ReplayFinding]

    def to_json(self) -> dict[str, Any]:
        groups = [msgspec.to_builtins(group) | {"example": self._entry(group.example)} for group in self.groups]
        episodes = list(map(self._entry, self.failures))
        return {"scored": self.scored, "unscored": self.unscored, "groups": groups, "episodes": episodes}

    def _entry(self, failure: FailedEpisode) -> dict[str, Any]:
        finding = self.findings.get(failure.key)
        replay = msgspec.to_builtins(finding)
        return {
            **msgspec.structs.asdict(failure.key),
            **msgspec.structs.asdict(failure.diagnosis),
            **blame(failure.diagnosis, finding)._asdict(),
            "replay": replay and {name: value for name, value in replay.items() if name not in ("key", "version")},
        }


def explain(store: Store, summaries: Sequence[Summary]) -> Explanation:
    failures, findings = failed_episodes(store, summaries), read_findings(store)
    scored = sum(summary.score is not None for summary in summaries)
    found = {each.key: findings[each.key] for each in failures if each.key in findings}
    return Explanation(scored, len(summaries) - scored, failures, group_failures(failures), found)
