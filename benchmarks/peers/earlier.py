"""Measure this checkout beside an earlier commit, on the cases of run.py. Needs Linux.

    python benchmarks/peers/earlier.py f6f74bb

The two take turns, and each figure is the median of their ratio within a round, as the machine's speed drifts.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from run import HERE, TEAMS, mock, target

CASES = [(config, "cpu", "ms_per_call") for config in ("single", *TEAMS)] + [("single", "start", "seconds")]


def measure(source, port, config, mode, field):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment |= {"MOCK_PORT": str(port), "PYTHONPATH": str(source)}
    command = [sys.executable, HERE / "case.py", "scrimmage", config, mode, f"--launched={time.monotonic()}"]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)[field]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("--rounds", type=int, default=31)
    options, root, met = parser.parse_args(), HERE.parents[1], []
    with tempfile.TemporaryDirectory() as folder, mock() as port:
        archive = subprocess.run(
            ["git", "archive", options.commit, "src"], cwd=root, stdout=subprocess.PIPE, check=True
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        sources = Path(folder, "src"), root / "src"
        for case in CASES:
            rounds = [[measure(source, port, *case) for source in sources] for _ in range(options.rounds + 1)]
            before, now = zip(*rounds[1:], strict=True)  # The first round compiles the bytecode.
            name = f"{case[0]} {case[1]}, {median(now):.3f} over {median(before):.3f} {case[2]}"
            met.append(target(name, median(new / old for old, new in rounds[1:]), 1))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
