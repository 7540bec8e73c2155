"""The harness's own cost, through the command line, against a model server on 127.0.0.1.

python -m benchmarks.sweep memory          # 10,000 helpdesk episodes, 500 at a time
python -m benchmarks.sweep retail FILE     # CPU per episode, playing a tau-bench retail result file
python -m benchmarks.sweep tau2 FOLDER     # the same for tau2-bench, playing DOMAIN-recorded.json in the folder
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import psutil

from scrimmage.suites.tau.data import load_domain
from tests.support.players import RecordedRuns, RecordedTau2Runs, helpdesk_player
from tests.support.server import ModelServer

EPISODES = 10_000
RECORDED_SUITE = """
import json, pathlib
from tests.support.players import RecordedTau2Runs

suite = RecordedTau2Runs(json.loads(pathlib.Path({file!r}).read_text()), {domain!r}).suite
"""


@contextmanager
def comparing(player, *flags):
    server = ModelServer(
        lambda body: (server.bodies.clear(), server.requests.clear(), player(body))[-1], validate=False
    )
    environment = os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "mock", "no_proxy": "127.0.0.1"}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "scrimmage", "compare", *map(str, flags), "--model", "openai:gpt-4o"]
        with Path(folder, "out.json").open("w") as out:
            process = subprocess.Popen(
                [*command, "--out", folder, "--json"], env=environment, stdout=out, stderr=subprocess.DEVNULL
            )
        try:
            yield process, Path(folder)
        finally:
            process.kill()
            server.stop()


def scored(folder):
    return sum(cell["scored"] for cell in json.loads((folder / "out.json").read_text())["cells"])


def memory():
    openings = []

    def player(body):
        if len(body["messages"]) == 2:
            openings.append(None)
        return helpdesk_player(body)

    flags = ("--teams", "single", "--tasks", 50, "--trials", EPISODES // 50, "--concurrency", 500)
    peaks = dict.fromkeys(range(1, 11), 0)
    started = time.monotonic()
    with comparing(player, *flags) as (process, folder):
        watched = psutil.Process(process.pid)
        while len(openings) < EPISODES and process.poll() is None:
            tenth = min(10, len(openings) * 10 // EPISODES + 1)
            peaks[tenth] = max(peaks[tenth], watched.memory_info().rss >> 20)
            time.sleep(0.1)
        _, _, usage = os.wait4(process.pid, 0)
        print(
            f"{scored(folder):,} episodes scored in {time.monotonic() - started:.0f} s, {usage.ru_utime:.0f} s of CPU"
        )
        print("Peak MB in each tenth of the sweep:", *peaks.values())
        print(f"The store: {(folder / 'runs.sqlite').stat().st_size >> 20} MB")
        return scored(folder) == EPISODES and peaks[10] <= 1.1 * peaks[3]


def retail(file):
    """The difference between two sweeps, which leaves out start-up, the report and the first hashing of gold states."""
    runs, tasks = json.loads(Path(file).read_text()), load_domain("retail").tasks("test")
    met = True
    for team, distractors in (("single", 0), ("supervisor", 6)):
        seconds = []
        for trials in (1, 5):
            flags = ("tau-retail", "--tasks", 100, "--teams", team, "--distractors", distractors, "--trials", trials)
            with comparing(RecordedRuns(runs, tasks), *flags) as (process, folder):
                _, _, usage = os.wait4(process.pid, 0)
                assert scored(folder) == 100 * trials
            seconds.append(usage.ru_utime + usage.ru_stime)
        each = 1000 * (seconds[1] - seconds[0]) / 400
        print(f"{team}, {distractors} distractors: {each:.1f} ms of CPU an episode, HTTP and the store included")
        met &= each <= 25 or team != "single"
    return met


def tau2(folder):
    """Real runs, which are far longer than the gold actions. The difference between two sweeps, as for `retail`."""
    met = True
    for domain in ("airline", "retail", "telecom"):
        recorded = Path(folder, f"{domain}-recorded.json").resolve()
        runs, seconds = json.loads(recorded.read_text()), []
        with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
            print(RECORDED_SUITE.format(file=str(recorded), domain=domain), file=file, flush=True)
            for trials in (2, 22):
                flags = (f"{file.name}:suite", "--teams", "single", "--trials", trials)
                with comparing(RecordedTau2Runs(runs, domain), *flags) as (process, out):
                    _, _, usage = os.wait4(process.pid, 0)
                    (cell,) = json.loads((out / "out.json").read_text())["cells"]
                    assert cell["scored"] == len(runs) * trials
                    assert abs(cell["score"] - fmean(run["reward"] for run in runs)) < 1e-9
                seconds.append(usage.ru_utime + usage.ru_stime)
        each = 1000 * (seconds[1] - seconds[0]) / (20 * len(runs))
        calls = fmean(sum(message["role"] != "tool" for message in run["traj"][1:]) for run in runs)
        print(f"{domain}: {each:.1f} ms of CPU an episode of {calls:.0f} model calls, HTTP and the store included")
        met &= each <= 40
    return met


if __name__ == "__main__":
    if sys.argv[1:2] not in (["memory"], ["retail"], ["tau2"]):
        sys.exit(__doc__)
    sys.exit(not {"memory": memory, "retail": retail, "tau2": tau2}[sys.argv[1]](*sys.argv[2:]))
