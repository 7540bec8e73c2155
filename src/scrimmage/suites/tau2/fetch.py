"""Gets tau2-bench's data from its pinned commit, one domain at a time."""

import json
import os
from functools import cache
from pathlib import Path

import msgspec

from scrimmage.suites.pinned import RECEIPT, DataSet, PinnedFile
from scrimmage.suites.upstream import Upstream
from scrimmage.util.errors import InputError

MANIFEST_FILE = Path(__file__).with_name("manifest.json")
DOMAINS = ("airline", "retail", "telecom")
ROOT = "data/tau2"
PROMPTS = f"{ROOT}/prompts.json"
_TELECOM = f"{ROOT}/domains/telecom"
_ALL_TELECOM_TASKS = f"{_TELECOM}/tasks.json"


class Tau2Manifest(msgspec.Struct, frozen=True):
    repository: str
    commit: str
    files: list[PinnedFile]
    """Upstream's own files."""
    base_tasks: PinnedFile
    """Telecom's task file from when it held the `base` tasks alone. They are the same, in a 21st of the size."""
    derived: list[PinnedFile]
    """What is read out of its Python files, and telecom's `base` tasks."""

    def stored(self) -> dict[str, PinnedFile]:
        """The files of a data folder, by path."""
        kept = (file for file in self.files if not (file.path.endswith(".py") or file.path == _ALL_TELECOM_TASKS))
        return {file.path: file for file in (*kept, *self.derived)}


@cache
def manifest() -> Tau2Manifest:
    return msgspec.json.decode(MANIFEST_FILE.read_bytes(), type=Tau2Manifest)


def _collect(source: str | Path | None, suite: str) -> dict[str, bytes]:
    pinned, domain = manifest(), suite.removeprefix("tau2-")
    upstream = Upstream(suite, pinned.repository, pinned.commit, source or os.environ.get("SCRIMMAGE_TAU2_URL"))
    files = _of_domain(pinned.files, domain)
    contents = upstream.read_all(
        [pinned.base_tasks if file.path == _ALL_TELECOM_TASKS else file for file in files], [_ALL_TELECOM_TASKS]
    )
    # A shallow clone or a mirror has only the pinned commit's task file.
    if left := [file for file in files if file.path not in contents]:
        contents |= upstream.read_all(left)
    for file in _of_domain(pinned.derived, domain):
        if not (content := file.verified(json.dumps(_derive(file.path, contents), indent=1).encode())):
            raise InputError(f"Converting {file.path} gave the wrong hash. Please report this as a bug.")
        contents[file.path] = content
    stored = {path: contents[path] for path in pinned.stored() if path in contents}
    return stored | {RECEIPT: MANIFEST_FILE.read_bytes()}


def _of_domain(files: list[PinnedFile], domain: str) -> list[PinnedFile]:
    return [file for file in files if f"/domains/{domain}/" in file.path or "/domains/" not in file.path]


def _derive(path: str, contents: dict[str, bytes]) -> object:
    from scrimmage.suites.tau2.upstream_source import read_prompts, read_tool_schemas

    if path == PROMPTS:
        return read_prompts(
            contents["src/tau2/agent/llm_agent.py"], contents["src/tau2/evaluator/evaluator_nl_assertions.py"]
        )
    if path.endswith("tools.json"):
        module = path.replace(ROOT, "src/tau2").removesuffix("tools.json")
        return read_tool_schemas(contents[f"{module}tools.py"], contents.get(f"{module}data_model.py", b""))
    tasks = {task["id"]: task for task in json.loads(contents[_ALL_TELECOM_TASKS])}
    splits = json.loads(contents[f"{_TELECOM}/split_tasks.json"])
    base = set(splits["base"])
    return [tasks[task_id] for task_id in splits["full"] if task_id in base]  # The order of the pinned file.


DATA = DataSet("tau2-bench", _collect, {f"tau2-{name}": f"{ROOT}/domains/{name}/tools.json" for name in DOMAINS})
