"""The time that `scrimmage analyze --json` takes on 1,000 stored episodes.

    python -m benchmarks.coordination_speed [TAU_RESULT_FILE]

The episodes are planted ones of all three families. With a tau-bench result file, its runs are measured too.
"""

import asyncio
import resource
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from benchmarks.planted import desks, games
from scrimmage.analysis.coordination.episode import with_findings
from scrimmage.harness.store import Store
from scrimmage.importers.files import read_logs

EPISODES = 1000
TARGET_SECONDS = 10


async def planted():
    records = []
    for seed in range(50):
        for is_planted in (True, False):
            records += [(await desks.episode(seed, is_planted))[0], games.game(seed, is_planted)[0]]
            records.append(games.teamwork(seed, is_planted)[0])
    return records


def timed(label, records):
    with TemporaryDirectory() as folder:
        with Store(folder, write=True) as store:
            for number, record in zip(range(EPISODES), cycle(records)):
                store.save(replace(record, summary=replace(record.summary, task=number // 4, team="abcd"[number % 4])))
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        subprocess.run(
            [sys.executable, "-m", "scrimmage", "analyze", folder, "--json"], stdout=subprocess.DEVNULL, check=True
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{EPISODES:,} {label} episodes: {cpu:.1f} s of CPU, {time.monotonic() - started:.1f} s by the clock")
    return cpu


def main():
    sources = {"planted": asyncio.run(planted())}
    if sys.argv[1:]:
        sources["tau-bench"] = read_logs(Path(sys.argv[1]))
    seconds = []
    for label, records in sources.items():
        started = time.process_time()
        records = [with_findings(record) for record in records]
        print(f"at the end of a {label} episode: {(time.process_time() - started) / len(records) * 1000:.2f} ms of CPU")
        seconds.append(timed(label, records))
    return int(max(seconds) >= TARGET_SECONDS)


if __name__ == "__main__":
    raise SystemExit(main())
