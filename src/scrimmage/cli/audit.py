from dataclasses import asdict
from typing import Annotated

from typer import Argument

from scrimmage.cli import options
from scrimmage.cli.settings import Sample, Tags, Tools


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
    """List the tasks that doing nothing passes, and those whose own solution fails."""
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
    lines = [
        f"{title} {len(ids)} of {found.tasks} tasks{': ' if ids else ''}{', '.join(map(str, ids))}"
        for title, ids in (
            ("Doing nothing passes", found.do_nothing_passes),
            ("The reference solution fails", found.reference_failures),
        )
    ]
    lines += [f"  {task}: {reason}" for task, reason in found.reasons.items()]
    if found.unchecked:
        why = (
            "need a judge, or state no whole solution" if loaded.agents or loaded.lineup else "need a judge or --agents"
        )
        lines.append(f"Not checked, as they {why}: {', '.join(map(str, found.unchecked))}")
    return print(printable("\n".join(lines)))
