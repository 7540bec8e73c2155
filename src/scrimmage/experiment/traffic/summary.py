"""What `scrimmage task` says about the tasks that it wrote."""

import shlex
from collections import Counter
from pathlib import Path

from scrimmage.experiment.traffic.convert import TEST, Conversion
from scrimmage.experiment.traffic.instructions import InstructionWriter
from scrimmage.experiment.traffic.rows import RowMaker
from scrimmage.suites.task_file.writer import TaskWriter
from scrimmage.tables.limits import MAX_BYTES
from scrimmage.util.text import counted, dollars

AGREEMENT = "These tasks measure agreement with production, not correctness: where it was wrong, so are they."


def summary(conversion: Conversion, writer: TaskWriter, instructions: InstructionWriter | None) -> list[str]:
    counts, path = writer.counts, writer.path
    skipped = +conversion.skipped + Counter({"already in the file": writer.known})
    lines = [
        f"Wrote {counted(writer.added, 'task')}{f' to {path}' if path else ''}, "
        f"from {counted(conversion.read, 'conversation')}.",
        *(f"  Skipped {count:,} {reason}." for reason, count in skipped.items()),
    ]
    about = {
        f"{counts['expected_calls']:,} expect the tool calls that succeeded.": counts["expected_calls"],
        f"{counts['unchecked']:,} have no other check, and are judged against the recorded reply.": counts["unchecked"],
        f"{counts[TEST]:,} are held out, as the split `{TEST}`.": conversion.held_out and writer.added,
        f"The log itself scores {counted(conversion.failures, 'conversation')} as failed.": conversion.failures,
    }
    lines += [f"  {line}" for line, applies in about.items() if applies]
    lines += _instruction_lines(instructions) if instructions else []
    lines += omissions(conversion.maker)
    if path and path.stat().st_size > MAX_BYTES:
        lines.append(
            f"{path} is over the {MAX_BYTES / 1e6:g} MB that a task file may hold. Write another with --sample."
        )
    return [*lines, AGREEMENT, next_command(path)]


def omissions(maker: RowMaker) -> list[str]:
    """What was left out or replaced."""
    lines = [f"  Left out: {what} ({count:,})." for what, count in (+maker.left_out).items()]
    if not maker.redactor:
        return [*lines, "Personal details are kept as they were logged. To replace them, add --redact."]
    replaced = ", ".join(f"{kind} ({count:,})" for kind, count in maker.redactor.counts.items()) or "nothing"
    return [*lines, f"Replaced: {replaced}. Names and street addresses stay, so read the tasks before you share them."]


def next_command(path: Path | None) -> str:
    file = shlex.quote(str(path)) if path else "FILE"
    settings = f"{file} --agents agents.py --tools recorded"
    return (
        f"To choose each agent's model too: scrimmage search {settings} --models A,B --budget USD\n"
        f"Next{'' if path else ', with the tasks saved by --to FILE'}: scrimmage compare {settings}"
    )


def _instruction_lines(instructions: InstructionWriter) -> list[str]:
    sitting, missing = instructions.sitting, instructions.asked - instructions.written
    lines = [
        f"  {sitting.model.name} wrote an instruction for {instructions.written:,} of the {instructions.asked:,} "
        f"with several turns. Cost: {dollars(sitting.usage.cost) if instructions.asked else 'none'}."
    ]
    problem = sitting.problem or "Its replies could not be read."
    return [*lines, f"  The other {missing:,} keep their messages. {problem}"] if missing else lines
