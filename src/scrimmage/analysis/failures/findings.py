"""What `why --replay` found about episodes, as it is kept in their folder."""

import logging
import zlib
from collections.abc import Iterable
from typing import Any, Literal

import msgspec
from msgspec import Struct

from scrimmage.harness.record import Key, Summary
from scrimmage.harness.store import Store
from scrimmage.util.atomic import replacing

FILE_NAME = "why.json"

Outcome = Literal["lost_at_step", "fails_from_start", "undecided"]


class RerunCount(Struct, frozen=True):
    """The reruns in which models answered afresh from one step on."""

    step: int
    runs: int
    passes: int


class Correction(Struct, frozen=True):
    """A judge's replacement for a message, and how reruns with it went."""

    step: int
    reason: str
    text: str
    calls: list[tuple[str, dict[str, Any]]]
    runs: int = 0
    passes: int = 0
    confirmed: bool = False


class ReplayFinding(Struct, frozen=True, kw_only=True):
    key: Key
    version: str
    """Of the stored episode. One that is played or judged again loses its finding."""
    outcome: Outcome
    agent: str | None = None
    step: int | None = None
    """With `undecided`, these are the likeliest, if there are any."""
    confidence: float | None = None
    """The belief in the outcome that the reruns without a correction give."""
    reruns: list[RerunCount] = []
    correction: Correction | None = None
    model_calls: int = 0
    cost: float | None = 0
    """Of the reruns and the judge, without the replies that were replayed."""
    note: str = ""

    @property
    def confirmed(self) -> bool:
        return self.outcome == "lost_at_step"


def version_of(summary: Summary) -> str:
    played = summary.status, summary.score, summary.detail, summary.usage, summary.user_usage, summary.seconds
    return f"{zlib.crc32(msgspec.json.encode(played)):08x}"


def read_findings(store: Store) -> dict[Key, ReplayFinding]:
    """Those about the episodes as they now are. Empty if `why --replay` has not been run."""
    path = store.folder / FILE_NAME
    try:
        findings = msgspec.json.decode(path.read_bytes(), type=list[ReplayFinding])
    except FileNotFoundError:
        return {}
    except (OSError, msgspec.DecodeError) as error:
        logging.getLogger(__name__).warning("%s cannot be read (%s). why --replay writes it again.", path, error)
        return {}
    return {f.key: f for f in findings if (summary := store.summary(f.key)) and version_of(summary) == f.version}


def keep_findings(store: Store, findings: Iterable[ReplayFinding]) -> None:
    """Beside the earlier ones about other episodes."""
    kept = read_findings(store) | {finding.key: finding for finding in findings}
    with replacing(store.folder / FILE_NAME) as partial:
        partial.write_bytes(msgspec.json.encode(list(kept.values())))
