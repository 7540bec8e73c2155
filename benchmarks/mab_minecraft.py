"""A scripted builder that uses only the tools, on every blueprint.

python benchmarks/mab_minecraft.py [--tasks N] [--server HOST:PORT]

Lists the blueprints that are not completed. Exits with 1 if one that can be built is among them.
"""

import argparse
import sys
import tempfile
import time

from scrimmage import ScriptedModel, compare
from scrimmage.suites.multiagentbench.minecraft.blueprint import can_be_built, read_blueprint
from scrimmage.suites.multiagentbench.minecraft.builder import plan
from scrimmage.suites.multiagentbench.minecraft.suite import minecraft


def builder(request):
    """Sees what any model would: it reads the blueprint from the request."""
    if "placeBlock" not in request.tool_names:
        return "Done."  # As a planner or a judge.
    if any(message.role == "tool" for message in request.messages):
        return "Built."
    return [ScriptedModel.call(name, **arguments) for name, arguments in plan(read_blueprint(request.messages[0].text))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--server", default="")
    arguments = parser.parse_args()

    suite, started = minecraft(arguments.server), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        model = ScriptedModel(builder)
        episodes = compare(
            suite, teams="single", model=model, tasks=arguments.tasks, out=folder, progress=False
        ).episodes
    missed = [episode for episode in episodes if episode.score != 1]
    print(f"Completed: {len(episodes) - len(missed)} of {len(episodes)}, in {time.monotonic() - started:.0f} s")
    for episode in sorted(missed, key=lambda episode: episode.task):
        print(f"  task {episode.task}: {episode.detail}")
    buildable = {task.id for task in suite.tasks if all(can_be_built(block) for _, block in task.data)}
    return any(episode.task in buildable for episode in missed)


if __name__ == "__main__":
    sys.exit(main())
