"""What `why` says of one failed episode."""

from collections.abc import Sequence
from typing import Any

from scrimmage.analysis.failures.causes import TITLES
from scrimmage.analysis.failures.diagnosis import diagnose
from scrimmage.analysis.failures.explanation import blame
from scrimmage.analysis.failures.findings import read_findings
from scrimmage.core.events import Event
from scrimmage.harness.record import Summary
from scrimmage.harness.store import Store
from scrimmage.report.failures import correction_line, replay_line


def blame_of(store: Store, summary: Summary, events: Sequence[Event]) -> dict[str, Any] | None:
    if not (diagnosis := summary.diagnosis or diagnose(summary, events, store.prompt)):
        return None
    finding = read_findings(store).get(summary.key)
    return blame(diagnosis, finding)._asdict() | {
        "cause": diagnosis.cause,
        "title": TITLES.get(diagnosis.cause, diagnosis.cause),
        "text": diagnosis.text,
        "replay": finding and f"{replay_line(finding)} {finding.note}".rstrip(),
        "correction": finding and finding.correction and correction_line(finding.correction),
    }
