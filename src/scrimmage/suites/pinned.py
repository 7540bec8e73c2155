"""A benchmark's files from a pinned commit. Everything is checked before anything is written."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from filelock import FileLock

from scrimmage.util.errors import InputError
from scrimmage.util.paths import cache_folder

RECEIPT = "MANIFEST.json"
WHOLE = ""


class MissingFile(InputError):
    """The source does not have a file, as opposed to having a wrong one or being out of reach."""


class PinnedFile(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str
    size: int
    sha256: str
    commit: str = ""
    """When it is not the one that the rest come from."""

    def verified(self, content: bytes) -> bytes | None:
        """The pinned bytes, or None if `content` is anything else. Git on Windows may have changed the line ends."""
        if len(content) != self.size:
            content = content.replace(b"\r\n", b"\n")
        return content if sha256(content).hexdigest() == self.sha256 else None


@dataclass(frozen=True)
class DataSet:
    """A folder in the user's cache, or under SCRIMMAGE_DATA."""

    name: str
    collect: Callable[[str | Path | None, str], dict[str, bytes]]
    """What one part needs by path, receipt included, from a source or from upstream."""
    parts: Mapping[str, str] = field(default_factory=dict)
    """The suites that can be fetched alone, each with a file that only it needs. That file is written last."""

    def fetch(self, source: str | Path | None = None, destination: Path | None = None, *, part: str = WHOLE) -> Path:
        """Fills `destination`, the data set's own folder, and returns it. `source` is a base URL or a clone."""
        destination = (destination or self._cached()).absolute()
        with _writing_to(destination):
            self._install(self._collect(source, part), destination)
        return destination

    def folder(self, part: str = WHOLE) -> Path:
        """Cached data is downloaded by the first process to ask, while the others wait."""
        if given := os.environ.get("SCRIMMAGE_DATA"):
            return Path(given, self.name).expanduser().absolute()
        destination = self._cached()
        written_last = destination / self.parts.get(part, RECEIPT)
        if not written_last.exists():
            with _writing_to(destination):
                if not written_last.exists():
                    self._install(self._collect(None, part), destination)
        return destination

    def read(self, folder: Path, file: PinnedFile) -> bytes:
        path, command = folder / file.path, f"`scrimmage data fetch {self.name}`"
        remedy = f"Run {command} to repair it."
        if os.environ.get("SCRIMMAGE_DATA"):
            remedy = f"Point SCRIMMAGE_DATA at a folder that holds a good {self.name}/, or unset it and run {command}."
        try:
            content = file.verified(path.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.\n{remedy}") from error
        if content is None:
            raise InputError(f"{path} is damaged or from another version of {self.name}.\n{remedy}")
        return content

    def _collect(self, source: str | Path | None, wanted: str) -> dict[str, bytes]:
        """A file that the source lacks stops only the suites that need it."""
        contents: dict[str, bytes] = {}
        missing: dict[str, MissingFile] = {}
        for part in [wanted] if wanted else self.parts or [WHOLE]:
            try:
                contents |= self.collect(source, part)
            except MissingFile as error:
                missing[part] = error
        if not contents:
            raise next(iter(missing.values()))
        for part, cause in missing.items():
            print(f"{part} was not fetched, though the other suites were. {cause}", file=sys.stderr)
        return contents

    def _cached(self) -> Path:
        return cache_folder() / "data" / self.name

    def _install(self, contents: dict[str, bytes], destination: Path) -> None:
        with TemporaryDirectory(dir=destination.parent, prefix=f".{destination.name}-") as scratch:
            staged = Path(scratch, "staged")
            for path, content in contents.items():
                (staged / path).parent.mkdir(parents=True, exist_ok=True)
                (staged / path).write_bytes(content)
            if destination.exists():
                # File by file, so that a reader never finds the folder gone. Good files get the same bytes again.
                for path in sorted(contents, key=lambda path: path in self.parts.values()):
                    (destination / path).parent.mkdir(parents=True, exist_ok=True)
                    (staged / path).replace(destination / path)
            else:
                staged.rename(destination)
        print(f"Checked and saved {self.name} in {destination}", file=sys.stderr)


@contextmanager
def _writing_to(destination: Path) -> Iterator[None]:
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(destination.parent / f".{destination.name}.lock"):
            yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {destination}: {error.strerror or error}. Set SCRIMMAGE_CACHE to a writable folder."
        ) from error
