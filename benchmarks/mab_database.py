"""A scripted diagnostician that uses only `query_db`, and how long an episode's database takes to be ready.

python benchmarks/mab_database.py [--tasks N] [--concurrency N]

Exits with 1 if under 95% of the tasks are diagnosed exactly, if a database takes over five seconds to be ready when
started alone, or if a server is left behind.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time

import psutil

from scrimmage import ScriptedModel, compare
from scrimmage.suites.multiagentbench.database.suite import database

READY_WITHIN = 5
SYMPTOMS = {
    "INSERT_LARGE_DATA": "SELECT sum(rows) > 5000 FROM pg_stat_statements WHERE query LIKE 'INSERT%'",
    "FETCH_LARGE_DATA": "SELECT max(rows / calls) > 500 FROM pg_stat_statements WHERE query LIKE 'SELECT%'",
    "VACUUM": "SELECT sum(calls) > 5 FROM pg_stat_statements WHERE query LIKE 'VACUUM%'",
    "LOCK_CONTENTION": "SELECT count(*) > 0 FROM pg_locks WHERE NOT granted",
    "REDUNDANT_INDEX": "SELECT count(*) > count(DISTINCT (indrelid, indkey::text)) FROM pg_index",
}


def diagnostician(request):
    """Sees what any model would: the request, and so the answers to its own queries."""
    if "query_db" not in request.tool_names:
        return "Done."  # As a planner or a judge.
    results = [message.text for message in request.messages if message.role == "tool"]
    if not results:
        return [ScriptedModel.call("query_db", sql=sql) for sql in SYMPTOMS.values()]
    return "Root causes: " + ", ".join(c for c, text in zip(SYMPTOMS, results, strict=True) if text.endswith("\nt"))


async def seconds_until_ready(suite, task):
    started = time.monotonic()
    async with await suite.environment(task) as incident:
        await incident.ready()
        await incident.query("SELECT 1")
        return time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--concurrency", type=int, default=8)
    arguments = parser.parse_args()

    suite = database()
    one_of_each = {frozenset(task.data.causes): task for task in suite.tasks}.values()
    first, *later = [asyncio.run(seconds_until_ready(suite, task)) for task in one_of_each]
    print(f"Ready in {first:.2f} s with initdb; then median {statistics.median(later):.2f} s, most {max(later):.2f} s")

    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        model = ScriptedModel(diagnostician)
        episodes = compare(suite, teams="single", model=model, out=folder, progress=False, **vars(arguments)).episodes
    missed = [episode for episode in episodes if episode.score != 1]
    print(
        f"Diagnosed exactly: {len(episodes) - len(missed)} of {len(episodes)}, "
        f"{arguments.concurrency} at once, in {time.monotonic() - started:.0f} s"
    )
    for episode in missed:
        print(f"  task {episode.task}: {episode.detail}")
    left = [child for child in psutil.Process().children(recursive=True) if child.name() == "postgres"]
    print(f"Servers left: {len(left)}")
    return len(missed) > 0.05 * len(episodes) or max(first, *later) > READY_WITHIN or bool(left)


if __name__ == "__main__":
    sys.exit(main())
