"""Which files make up the pinned tau-bench commit, and how to recognise them."""

from pathlib import Path

import msgspec

from scrimmage.suites.pinned import PinnedFile

MANIFEST_FILE = Path(__file__).with_name("manifest.json")
USER_SOURCE = "tau_bench/envs/user.py"
USER_PROMPT = "tau_bench/envs/user_prompt.txt"


class TauManifest(msgspec.Struct, frozen=True):
    repository: str
    commit: str
    files: list[PinnedFile]
    """Upstream's own files."""
    derived: list[PinnedFile]
    """What is read out of its Python files."""

    def stored(self) -> dict[str, PinnedFile]:
        """The files of a data folder, by path."""
        return {file.path: file for file in self.files + self.derived if not file.path.endswith(".py")}


def load_manifest() -> TauManifest:
    return msgspec.json.decode(MANIFEST_FILE.read_bytes(), type=TauManifest)
