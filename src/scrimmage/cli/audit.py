from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from scrimmage.cli import options
from scrimmage.cli.settings import Sample, Tags, Tools

if TYPE_CHECKING:
    from scrimmage.analysis.audit import Audit


def audit(
    suite: Annotated[str, Argument(help="A suite's name, a task file, or experiment.toml.")],
    agents: options.Agents = None,
    split: options.Split = None,
    option: options.SuiteOptions = None,
    tasks: options.Tasks = None,
    sample: Sample = None,
    tag: Tags = None,
    tools: Tools = None,
    as_json: options.AsJson = False,
) -> None:
    """List what blind policies such as doing nothing score, and the tasks whose own solution fails."""
    import asyncio

    from scrimmage.analysis.audit import audit as run
    from scrimmage.experiment.experiment_file import with_file
    from scrimmage.experiment.selection import select_tasks
    from scrimmage.experiment.settings import Experiment
    from scrimmage.experiment.suite_choice import load_suite
    from scrimmage.report.formatting import printable

    with options.output_kept_clean():
        settings = {"suite": suite, "agents": agents, "split": split, "tasks": tasks, "sample": sample, "tag": tag}
        experiment = Experiment.of(with_file(settings | {"tools": tools, "options": options.parse_options(option)}))
        loaded = load_suite(experiment)
        found = asyncio.run(run(loaded, select_tasks(loaded, experiment)))
    if as_json:
        return options.print_json(asdict(found))
    lines = [*_blind_lines(found), f"The reference solution fails {_some_tasks(found.reference_failures, found.tasks)}"]
    lines += [f"  {task}: {reason}" for task, reason in found.reasons.items()]
    if found.unchecked:
        why = (
            "need a judge, or state no whole solution" if loaded.agents or loaded.lineup else "need a judge or --agents"
        )
        lines.append(f"Not checked, as they {why}: {', '.join(map(str, found.unchecked))}")
    return print(printable("\n".join(lines)))


def _blind_lines(found: "Audit") -> Iterator[str]:
    from scrimmage.analysis.floor import floor_in_words
    from scrimmage.harness.blind_policy import BUILT_IN, DO_NOTHING

    for name, result in found.blind_policies.items():
        who = "Doing nothing" if name == DO_NOTHING else f'The blind policy "{name}"'
        yield f"{who} passes {_some_tasks(result.passes, found.tasks)}"
        if result.score is None:
            yield "  It has no score, as a judge is needed or scoring failed."
        elif result.score:
            yield f"  Its mean score is {result.score:.0%}."
    if left_out := " and ".join(f'"{name}"' for name in BUILT_IN if name not in found.blind_policies):
        yield f"Not played, as no two tasks expect the same text: {left_out}."
    yield from filter(None, [floor_in_words(found.blind_policies)])


def _some_tasks(ids: Sequence[object], total: int) -> str:
    return f"{len(ids)} of {total} tasks{': ' if ids else ''}{', '.join(map(str, ids))}"
