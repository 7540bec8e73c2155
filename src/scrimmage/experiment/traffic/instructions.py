"""Having a model turn a conversation of several turns into what a simulated user wants."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Annotated

import pydantic

from scrimmage.analysis.judging import Sitting
from scrimmage.core.model import Model
from scrimmage.harness.recording import read_steps, spoken
from scrimmage.harness.scoring.judge import Judge
from scrimmage.suites.task_file.writer import TaskRow
from scrimmage.util.event_loop import run_to_end

BATCH = 200
QUESTION = """\
You are sent a conversation between a user and an assistant, as JSON. Write the instruction for an actor who will play \
that user with another assistant. Address the actor as "you". Say what they want, in order, and what they decide when \
given a choice. Give every name, number, address and placeholder that the user gave, exactly as written. Leave out \
whatever only the assistant knew or found out."""


class UserInstruction(pydantic.BaseModel):
    instruction: Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]


class InstructionWriter:
    """A task whose instruction cannot be had keeps its messages."""

    def __init__(self, model: Model) -> None:
        self.sitting = Sitting(model)
        self.asked = self.written = 0

    def rewritten(self, rows: Iterable[TaskRow]) -> Iterator[TaskRow]:
        waiting = iter(rows)
        while batch := list(islice(waiting, BATCH)):
            if long := [row for row in batch if len(row["input"]) > 1]:
                self.asked += len(long)
                run_to_end(self.sitting.ask_each(long, self._rewrite))
            yield from batch

    async def _rewrite(self, judge: Judge, row: TaskRow) -> None:
        conversation = json.dumps(spoken(read_steps(row["recorded"])), ensure_ascii=False)
        if found := await judge.verdict(UserInstruction, QUESTION, conversation):
            columns = [("instruction", found.instruction) if key == "input" else (key, row[key]) for key in row]
            row.clear()
            row.update(columns)
            self.written += 1
