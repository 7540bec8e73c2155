"""Ways to play episodes outside this process. Each gives a `Player`, and the store keeps its one writer."""

from scrimmage.harness.record import Key, Record, Summary


def lost(key: Key, detail: str) -> Record:
    """An episode whose workers kept dying. It is unscored, and tried again on resuming."""
    summary = Summary(
        team=key.team,
        distractors=key.distractors,
        task=key.task,
        trial=key.trial,
        status="provider_error",
        score=None,
        reason="worker_died",
        detail=detail,
        spent=0,
    )
    return Record(summary, [], {})
