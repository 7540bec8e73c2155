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


class File(PinnedFile, frozen=True):
    by_content: bool = False
    """The hash is of its tasks, however they are laid out, since only a rebuilt copy of it could be hashed."""
    bargaining_task: int | None = None
    """The task whose numbers it holds."""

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
    return DATA.read(DATA.folder(), next(file for file in manifest().files if file.path == path))


def content_hash(task_file: bytes) -> str:
    """Of all that is read from the rows. Their hosts, ports and model names are not."""
    tasks = [
        [
            row["task_id"],
            row["task"],
            [[agent["agent_id"], agent["profile"]] for agent in row["agents"]],
            row["relationships"],
            row["environment"]["max_iterations"],
        ]
        for row in (json.loads(line) for line in task_file.splitlines() if line.strip())
    ]
    return sha256(json.dumps(tasks, sort_keys=True).encode()).hexdigest()


def _collect(source: str | Path | None) -> dict[str, bytes]:
    pinned = manifest()
    upstream = Upstream(DATA.name, pinned.repository, pinned.commit, source or os.environ.get("SCRIMMAGE_MAB_URL"))
    return upstream.read_all(pinned.files) | {RECEIPT: MANIFEST_FILE.read_bytes()}


DATA = DataSet("multiagentbench", _collect)
