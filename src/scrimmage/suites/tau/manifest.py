"""Which files make up the pinned tau-bench commit, and how to recognise them."""

from hashlib import sha256
from pathlib import Path

import msgspec

MANIFEST_FILE = Path(__file__).with_name("manifest.json")
USER_SOURCE = "tau_bench/envs/user.py"
USER_PROMPT = "tau_bench/envs/user_prompt.txt"


class PinnedFile(msgspec.Struct, frozen=True):
    path: str
    size: int
    sha256: str

    def verified(self, content: bytes) -> bytes | None:
        """The pinned bytes, or None if `content` is anything else. Git on Windows may have changed the line ends."""
        if len(content) != self.size:
            content = content.replace(b"\r\n", b"\n")
        return content if sha256(content).hexdigest() == self.sha256 else None


class Manifest(msgspec.Struct, frozen=True):
    repository: str
    commit: str
    files: list[PinnedFile]
    """Upstream's own files."""
    derived: list[PinnedFile]
    """What is read out of its Python files."""

    def stored(self) -> dict[str, PinnedFile]:
        """The files of a data folder, by path."""
        return {file.path: file for file in self.files + self.derived if not file.path.endswith(".py")}


def load_manifest() -> Manifest:
    return msgspec.json.decode(MANIFEST_FILE.read_bytes(), type=Manifest)
