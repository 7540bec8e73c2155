import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from scrimmage.util.errors import InputError
from scrimmage.util.text import printable

if TYPE_CHECKING:
    from scrimmage.experiment.traffic.convert import Conversion

HELD_OUT = 0.2


def task(
    source: Annotated[Path, Argument(metavar="LOGS", help="A file or folder of logs, or a folder that serve wrote.")],
    conversation: Annotated[str | None, Argument(help="Its id, or the start of that. Without one, list them.")] = None,
    every: Annotated[bool, Option("--all", help="Make a task of each that has a request and a reply.")] = False,
    to: Annotated[
        Path | None, Option(metavar="FILE", help="Add to this .jsonl, .csv or .yaml, instead of printing.")
    ] = None,
    expected: Annotated[list[str] | None, Option(metavar="TEXT", help="What the team must say.")] = None,
    rubric: Annotated[str, Option(metavar="TEXT", help="What a judging model should check.")] = "",
    calls: Annotated[bool, Option(help="Expect the tool calls that succeeded.")] = True,
    name: Annotated[str | None, Option("--id", metavar="ID", help="The task's.  [default: the conversation's]")] = None,
    keep: Annotated[list[str] | None, Option(metavar="A,B", help="The log's metadata to keep in Task.data.")] = None,
    redact: Annotated[bool, Option("--redact", help="Replace mail addresses, phone and card numbers.")] = False,
    redact_pattern: Annotated[list[str] | None, Option(metavar="REGEX", help="Replace what this matches.")] = None,
    unique: Annotated[bool, Option("--unique", help="Drop a conversation whose user repeats another's words.")] = False,
    sample: Annotated[int | None, Option(metavar="N", help="Only so many, drawn at random.")] = None,
    held_out: Annotated[
        float | None, Option(metavar="SHARE", help=f"The share to mark as the split `test`.  [default: {HELD_OUT}]")
    ] = None,
    seed: Annotated[int, Option(metavar="S", help="Draws the sample and the split.")] = 0,
    model: Annotated[
        str | None, Option(metavar="M", help="Have it turn several turns into a simulated user's instruction.")
    ] = None,
) -> None:
    """Turn logged or served conversations into tasks."""
    import json

    from scrimmage.experiment.settings import listed
    from scrimmage.experiment.traffic.convert import Conversion, one_task
    from scrimmage.experiment.traffic.redaction import Redactor
    from scrimmage.experiment.traffic.rows import RowMaker
    from scrimmage.experiment.traffic.summary import next_command, omissions
    from scrimmage.suites.task_file.writer import TaskWriter

    if every and (conversation is not None or name):
        raise InputError("--all takes every conversation, under its own id. Leave out --all, or the id.")
    if not every and (unique or sample is not None or held_out is not None or model):
        raise InputError("--unique, --sample, --held-out and --model are for many conversations. Add --all.")
    if not every and conversation is None:
        if to:
            raise InputError("--to needs to know which conversations. Add --all, or the id of one.")
        return _list(source)
    redactor = Redactor(built_in=redact, patterns=redact_pattern or ())
    kept = [each for given in keep or () for each in listed(given)]
    maker = RowMaker(redactor, kept, expected or (), rubric, calls)
    if conversation is None:
        share = HELD_OUT if held_out is None else held_out
        return _convert(Conversion(source, maker, sample, unique, share, seed), to, model)
    row = one_task(source, conversation, maker) | ({"id": name} if name else {})
    if to is None:
        return print(json.dumps(row))
    TaskWriter(to, list(maker.headings.values())).add_one(row)
    return _say(
        [f"Added {row['id']} to {to}. Check that what it expects is right.", *omissions(maker), next_command(to)]
    )


def _list(source: Path) -> None:
    from scrimmage.experiment.traffic.sources import conversations
    from scrimmage.experiment.traffic.steps import steps_of

    for record, _ in conversations(source):
        messages = [step.user for step in steps_of(record.events) if step.user]
        first = " ".join("".join(messages[:1]).split())[:70]
        print(printable(f"{record.summary.task}\t{record.summary.status}\t{len(messages)}\t{first}"))
    _say([f"Next: scrimmage task {shlex.quote(str(source))} --all --to tasks.jsonl"])


def _convert(conversion: "Conversion", to: Path | None, model: str | None) -> None:
    from scrimmage.experiment.traffic.instructions import InstructionWriter
    from scrimmage.experiment.traffic.summary import summary
    from scrimmage.experiment.user_code import UserCode
    from scrimmage.suites.task_file.writer import TaskWriter

    if to and conversion.source.resolve() == to.resolve():
        raise InputError(f"{to} is the log itself. Give --to another file.")
    writer = TaskWriter(to, list(conversion.maker.headings.values()))
    instructions = InstructionWriter(UserCode().model(model)) if model else None
    rows = writer.new_among(conversion.rows())
    writer.add(instructions.rewritten(rows) if instructions else rows)
    _say(summary(conversion, writer, instructions))
    if instructions and instructions.written < instructions.asked:
        raise Exit(1)


def _say(lines: list[str]) -> None:
    print(printable("\n".join(lines)), file=sys.stderr)
