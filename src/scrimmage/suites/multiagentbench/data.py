"""MultiAgentBench's files, each checked against its pinned hash."""

import json
import os
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec

from scrimmage.suites.pinned import RECEIPT, DataSet, PinnedFile
from scrimmage.suites.upstream import Upstream

MANIFEST_FILE = Path(__file__).with_name("manifest.json")
SCENARIOS = ("research", "coding", "database", "bargaining", "minecraft")
"""Those that have a task file."""


class File(PinnedFile, frozen=True):
    by_content: bool = False
    """The hash is of its tasks, however they are laid out, since only a rebuilt copy of it could be hashed."""
    bargaining_task: int | None = None
    """The task whose numbers it holds."""

    @property
    def suite(self) -> str:
        """The one that needs it, or nothing if all do."""
        if self.bargaining_task is not None:
            return "mab-bargaining"
        return next((suite for suite, path in DATA.parts.items() if path == self.path), "")

    def verified(self, content: bytes) -> bytes | None:
        if not self.by_content:
            return super().verified(content)
        try:
            return content if content_hash(content) == self.sha256 else None
        except (ValueError, LookupError, TypeError, RecursionError):
            return None


class MabManifest(msgspec.Struct, frozen=True):
    repository: str
    commit: str
    credit: str
    files: list[File]


@cache
def manifest() -> MabManifest:
    return msgspec.json.decode(MANIFEST_FILE.read_bytes(), type=MabManifest)


def read(path: str) -> bytes:
    file = next(file for file in manifest().files if file.path == path)
    return DATA.read(DATA.folder(file.suite), file)


def task_file(scenario: str) -> str:
    return f"multiagentbench/{scenario}/{scenario}_main.jsonl"


def content_hash(content: bytes) -> str:
    """Of all that is read from the rows. Their hosts, ports and model names are not."""
    tasks = [
        [
            row["task_id"],
            row["task"],
            [[agent["agent_id"], agent["profile"]] for agent in row["agents"]],
            row["relationships"],
            row["environment"]["max_iterations"],
        ]
        for row in (json.loads(line) for line in content.splitlines() if line.strip())
    ]
    return sha256(json.dumps(tasks, sort_keys=True).encode()).hexdigest()


def _collect(source: str | Path | None, suite: str) -> dict[str, bytes]:
    pinned = manifest()
    upstream = Upstream(suite, pinned.repository, pinned.commit, source or os.environ.get("SCRIMMAGE_MAB_URL"))
    needed = [file for file in pinned.files if file.suite in (suite, "")]
    return upstream.read_all(needed) | {RECEIPT: MANIFEST_FILE.read_bytes()}


DATA = DataSet("multiagentbench", _collect, {f"mab-{scenario}": task_file(scenario) for scenario in SCENARIOS})
