"""The work folder. Code has written what is in it, so no link is followed and no size is trusted."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MAX_ENTRIES = 10_000
MAX_DEPTH = 32
MAX_READ_BYTES = 256 << 20


class Folder:
    def __init__(self) -> None:
        self._root = Path(tempfile.mkdtemp(prefix="scrimmage-")).resolve()
        self.work, self.temporary = self._root / "work", self._root / "tmp"
        self.work.mkdir()
        self.temporary.mkdir()

    def size(self) -> float:
        """In bytes. Infinite when there are too many entries to count, or some are hidden."""
        try:
            return sum(status.st_size for _, _, status in _walk(self._root))
        except OSError:
            return float("inf")

    def files(self) -> dict[str, bytes]:
        """The regular files, by their relative paths, as far as they fit in `MAX_READ_BYTES`."""
        files, room = {}, MAX_READ_BYTES
        with suppress(OSError):
            for name, parent, status in _walk(self.work):
                if stat.S_ISREG(status.st_mode) and status.st_size <= room:
                    with suppress(OSError):
                        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                        with os.fdopen(os.open(name.rpartition("/")[2], flags, dir_fd=parent), "rb") as file:
                            files[name] = file.read(status.st_size) or b""
                        room -= status.st_size
        return dict(sorted(files.items()))

    def empty(self) -> None:
        """The two folders themselves stay, since other workers may have them mounted."""
        for folder in (self.work, self.temporary):
            with suppress(OSError):
                folder.chmod(0o700)
                _delete(list(folder.iterdir()))

    def delete(self) -> None:
        _delete([self._root])


def _walk(root: Path) -> Iterator[tuple[str, int, os.stat_result]]:
    """Each entry's relative path, its open parent folder, and its status."""
    for count, entry in enumerate(_entries(str(root), None, "")):
        if count >= MAX_ENTRIES:
            raise OSError("too many entries")
        yield entry


def _entries(name: str, parent: int | None, prefix: str) -> Iterator[tuple[str, int, os.stat_result]]:
    if prefix.count("/") > MAX_DEPTH:
        raise OSError("too deep")
    folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError, NotADirectoryError):
                    status = entry.stat(follow_symlinks=False)
                    yield prefix + entry.name, folder, status
                    if stat.S_ISDIR(status.st_mode):
                        yield from _entries(entry.name, folder, f"{prefix}{entry.name}/")
    finally:
        os.close(folder)


def _delete(paths: list[Path]) -> None:
    for path in paths:
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
            continue
        try:
            shutil.rmtree(path)
        except (OSError, RecursionError):  # These two cope with any mode and any depth.
            for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
                subprocess.run([*command, path], capture_output=True, check=False)
