from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def task(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that serve wrote.")],
    conversation: Annotated[str | None, Argument(help="Its id, or the start of that. Without one, list them.")] = None,
    to: Annotated[
        Path | None, Option(metavar="FILE", help="Add it to this .csv, .jsonl or .yaml, instead of printing it.")
    ] = None,
    expected: Annotated[list[str] | None, Option(metavar="TEXT", help="What the team must say.")] = None,
    rubric: Annotated[str, Option(metavar="TEXT", help="What a judging model should check.")] = "",
    calls: Annotated[bool, Option(help="Expect the tool calls that succeeded.")] = True,
    name: Annotated[str | None, Option("--id", metavar="ID", help="The task's.  [default: the conversation's]")] = None,
) -> None:
    """Turn a served conversation into a row of a task file."""
    import json
    import sys

    from scrimmage.harness.store import Store
    from scrimmage.report.formatting import printable
    from scrimmage.serve import as_task

    with Store(folder) as store:
        if conversation is None:
            for summary in store.summaries():
                messages = as_task.user_messages(store.events(summary.key))
                first = " ".join("".join(messages[:1]).split())[:70]
                print(printable(f"{summary.task}\t{summary.status}\t{len(messages)}\t{first}"))
            return
        summary = as_task.find(store, conversation)
        row = as_task.row_of(name or str(summary.task), store.events(summary.key), expected or [], rubric, calls=calls)
    if to is None:
        print(json.dumps(row))
    else:
        as_task.append(to, row)
        print(printable(f"Added {row['id']} to {to}. Check that what it expects is right."), file=sys.stderr)
