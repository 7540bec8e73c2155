"""Measure scrimmage beside other frameworks, against one mock on 127.0.0.1. Needs Linux.

    python benchmarks/peers/run.py [cpu] [wires] [start] [memory] [faults]

Each framework gets an environment of its own under .peers/, made on first use from requirements/. The contenders take
turns within each round, because one case varies by up to 1.75 times between runs on a shared machine.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

HERE = Path(__file__).parent
PEERS = ("agno", "langgraph", "smol", "agents", "agentscope", "pydai")
TEAMS = {"swarm": "swarm", "supervisor_naive": "supervisor", "supervisor": "supervisor_improved"}
"""Each of our teams, and LangGraph's like it."""


class Rig:
    def __init__(self, options, port):
        self.options, self.port = options, port

    def python(self, driver):
        folder = self.options.environments / driver
        if not (folder / "ready").exists():
            wanted = (
                ["-e", HERE.parents[1]] if driver == "scrimmage" else ["-r", HERE / "requirements" / f"{driver}.txt"]
            )
            subprocess.run([self.options.python, "-m", "venv", folder], check=True)
            subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", *wanted], check=True)
            (folder / "ready").touch()
        return folder / "bin/python"

    def case(self, driver, config, mode):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        command = [self.python(driver), HERE / "case.py", driver, config, mode, f"--launched={time.monotonic()}"]
        done = subprocess.run(command, env=environment | {"MOCK_PORT": str(self.port)}, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{driver} {config} {mode} failed:\n{done.stderr}")
        return [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"driver"')]

    def medians(self, cases, field, rounds=None):
        samples = [[self.case(*case)[0][field] for case in cases] for _ in range(rounds or self.options.rounds)]
        found = {case: median(values) for case, values in zip(cases, zip(*samples, strict=True), strict=True)}
        for case, value in found.items():
            print(f"  {' '.join(case):40} {value:8.2f} {field}", flush=True)
        return found


def target(name, ratio, most):
    print(f"{'ok  ' if ratio <= most else 'MISS'} {name}: {ratio:.3f} (at most {most:.3f})", flush=True)
    return ratio <= most


def cpu(rig):
    cases = [(driver, "single", "cpu") for driver in ("scrimmage", "floor", *PEERS)] + [("scrimmage", "single", "long")]
    for ours, theirs in TEAMS.items():
        cases += [("scrimmage", ours, "cpu"), ("langgraph", theirs, "cpu"), ("scrimmage", ours, "long")]
    ms = rig.medians(cases, "ms_per_call")
    fastest = min(ms[peer, "single", "cpu"] for peer in PEERS)
    yield target("single over the fastest peer", ms["scrimmage", "single", "cpu"] / fastest, 1 / 10)
    for ours, theirs in TEAMS.items():
        yield target(f"{ours} over LangGraph's", ms["scrimmage", ours, "cpu"] / ms["langgraph", theirs, "cpu"], 1 / 8)
    for ours in ("single", *TEAMS):
        yield target(f"{ours}, ten times as long", ms["scrimmage", ours, "long"] / ms["scrimmage", ours, "cpu"], 3)


def wires(rig):
    cases = [("scrimmage", config, "cpu") for config in ("responses", "single")]
    responses, chat = rig.medians(cases, "ms_per_call").values()
    yield target("the Responses format over Chat Completions", responses / chat, 1.5)


def start(rig):
    cases = [(driver, "single", "start") for driver in ("scrimmage", "floor", *PEERS)]
    for case in cases:  # Compiles each one's bytecode.
        rig.case(*case)
    ours, _, *peers = rig.medians(cases, "seconds").values()
    yield target("time to the first request, over the fastest peer's", ours / min(peers), 1 / 2)


def memory(rig):
    cases = [(driver, "single", "conc") for driver in ("scrimmage", "floor", "agno")]
    ours, _, agno = rig.medians(cases, "peak_mb", rounds=1).values()
    yield target("peak memory of 200 conversations, over agno's", ours / agno, 1 / 2)


def faults(rig):
    cases = [("scrimmage", config) for config in ("single", *TEAMS)] + [(peer, "single") for peer in PEERS]
    for driver, config in cases:
        rows = rig.case(driver, config, "stress")
        failed = [
            f"{row['scenario']} ({row['verdict']})" for row in rows if row["verdict"] not in ("survived", "stopped")
        ]
        print(f"  {driver} {config}: {len(rows) - len(failed)} of {len(rows)}. {', '.join(failed)}", flush=True)
        if driver == "scrimmage":
            yield not failed


@contextmanager
def mock():
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        command = [sys.executable, HERE / "mock_server.py", str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                yield listener.getsockname()[1]
            finally:
                server.terminate()


def main():
    parts = {part.__name__: part for part in (cpu, wires, start, memory, faults)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="PART", help=", ".join(parts))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python", default=sys.executable, help="for new environments; the pins are for 3.12")
    parser.add_argument("--environments", type=Path, default=HERE.parents[1] / ".peers")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()}")
    with mock() as port:
        met = [outcome for name in options.parts for outcome in parts[name](Rig(options, port))]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
