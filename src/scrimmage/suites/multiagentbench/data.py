"""MultiAgentBench's files."""

import os
from pathlib import Path


def read(path: str) -> bytes:
    return Path(os.environ["SCRIMMAGE_DATA"], "multiagentbench", path).read_bytes()
