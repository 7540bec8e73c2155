"""Turning one conversation, or all of them, into tasks."""

import hashlib
import heapq
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scrimmage.experiment.traffic.rows import RowMaker
from scrimmage.experiment.traffic.sources import conversations, find
from scrimmage.experiment.traffic.steps import steps_of
from scrimmage.harness.recording import Step
from scrimmage.harness.scoring.pass_k import PASS
from scrimmage.suites.task_file.writer import TaskRow
from scrimmage.util.errors import InputError

TRAIN, TEST = "train", "test"
TOO_DEEP = "with values nested too deeply"


def one_task(source: Path, wanted: str, maker: RowMaker) -> TaskRow:
    """With all the user's messages, answered or not: a conversation that went wrong makes a good task."""
    conversation = find(source, wanted)
    if not (steps := steps_of(conversation.record.events)):
        raise InputError(f"The user wrote nothing in {conversation.record.summary.task}. Choose another conversation.")
    if not (row := maker.row(conversation, steps)):
        raise InputError(f"{wanted} is a conversation {TOO_DEEP}. Choose another.")
    if row.keys().isdisjoint(("expected", "expected_calls", "rubric")):
        raise InputError("No tool call would score this task. Say what a pass is, with --expected or --rubric.")
    return row


@dataclass
class Conversion:
    """All the conversations of a source as tasks, with counts of what became of them."""

    source: Path
    maker: RowMaker
    sample: int | None
    unique: bool
    held_out: float
    seed: int
    read: int = 0
    failures: int = 0
    """Conversations that the log itself scores as failed."""
    skipped: Counter[str] = field(default_factory=Counter)
    """By the reason, in words."""

    def __post_init__(self) -> None:
        if not 0 <= self.held_out <= 1:
            raise InputError(f"--held-out cannot be {self.held_out}. Give a share from 0 to 1, such as 0.2.")
        if self.sample is not None and self.sample < 1:
            raise InputError(f"--sample cannot be {self.sample}. Give a whole number of 1 or more.")

    def rows(self) -> Iterable[TaskRow]:
        if self.sample is None:
            return self._rows()
        drawn = heapq.nsmallest(self.sample, enumerate(self._rows()), key=lambda each: self._chance(str(each[0])))
        self.skipped["outside the sample"] = self.read - self.skipped.total() - len(drawn)
        return [row for _, row in sorted(drawn, key=lambda each: each[0])]

    def _rows(self) -> Iterator[TaskRow]:
        seen: set[float] = set()
        kept: set[str] = set()
        for conversation in conversations(self.source):
            self.read += 1
            steps = _answered(steps_of(conversation.record.events))
            if not any(step.assistant for step in steps):
                self.skipped["without a request and a reply"] += 1
            elif not (row := self.maker.row(conversation, steps)):
                self.skipped[TOO_DEEP] += 1
            # By the user's words, so that no request is on both sides of the split, and none moves as the log grows.
            elif (chance := self._chance(_request(row))) in seen:
                self.skipped["with the same messages as an earlier one"] += 1
            else:
                seen.update([chance] if self.unique else [])
                kept.update(row)
                score = conversation.record.summary.score
                self.failures += score is not None and score < PASS
                recorded = row.pop("recorded")
                split = {"split": TEST if chance < self.held_out else TRAIN} if self.held_out else {}
                yield row | split | {"recorded": recorded}
        if not kept:
            raise InputError(f"No conversation in {self.source} has a request and a reply, so there is no task.")
        if missing := [name for name, heading in self.maker.headings.items() if heading not in kept]:
            some = ", ".join(list(conversation.metadata)[:20]) or "no metadata"
            raise InputError(f"No conversation has {missing[0]!r} to keep. The last one has: {some}.")

    def _chance(self, text: str) -> float:
        """From 0 up to 1, decided by the seed and the text."""
        digest = hashlib.blake2b(f"{self.seed} {text}".encode(), digest_size=8).digest()
        return (int.from_bytes(digest) >> 11) / 2**53


def _answered(steps: list[Step]) -> list[Step]:
    """Without the user's last words, if nothing followed them."""
    while steps and steps[-1].user:
        steps.pop()
    return steps


def _request(row: TaskRow) -> str:
    return json.dumps([[" ".join(text.casefold().split()) for text in row["input"]], row.get("images")])
