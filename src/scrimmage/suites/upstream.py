"""Reading pinned files from GitHub, a mirror or a clone."""

import subprocess
import sys
import time
from collections.abc import Container, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, build_opener

from scrimmage.suites.pinned import MissingFile, PinnedFile
from scrimmage.util.errors import InputError
from scrimmage.util.tls import tls_context

SILENCE_SECONDS = 20.0
FILE_SECONDS = 300.0
RETRY_PAUSES = (0.5, 2.0)
GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Upstream:
    name: str
    repository: str
    commit: str
    source: str | Path | None
    """A clone or a mirror's base URL, in GitHub's place."""

    def read_all(self, files: Sequence[PinnedFile], optional: Container[str] = ()) -> dict[str, bytes]:
        """Each file's checked content, by path."""
        if not (self._is_remote or Path(self._origin).expanduser().is_dir()):
            raise InputError(f"{self._origin} is not a folder. Give a clone of {self.repository}, or an http(s) URL.")
        megabytes = sum(file.size for file in files) / 1e6
        print(f"Fetching {self.name} ({megabytes:.1f} MB) from {self._origin}", file=sys.stderr)

        def read(file: PinnedFile) -> bytes | None:
            try:
                content = file.verified(self._download(file) if self._is_remote else self._read_clone(file))
                if content is None:
                    raise InputError(f"{file.path} in {self._origin} has the wrong hash. {self._remedy(file)}")
            except InputError:
                if file.path in optional:
                    return None
                raise
            return content

        contents = {}
        with ThreadPoolExecutor(max_workers=8) as pool:
            for done, (file, content) in enumerate(zip(files, pool.map(read, files), strict=True), start=1):
                if content is not None:
                    contents[file.path] = content
                if sys.stderr.isatty():
                    print(f"{done} of {len(files)} files", end="\r", file=sys.stderr, flush=True)
        return contents

    @property
    def _origin(self) -> str:
        return str(self.source or f"{GITHUB}/{self.repository}")

    @property
    def _is_remote(self) -> bool:
        return self._origin.startswith(("http://", "https://"))

    def _remedy(self, file: PinnedFile) -> str:
        return f"Use an unchanged copy of {self.repository} at commit {file.commit or self.commit}."

    def _read_clone(self, file: PinnedFile) -> bytes:
        """From the clone's history where that has the commit, since no one checkout need hold every file."""
        clone = Path(self._origin).expanduser()
        if (clone / ".git").exists() or (clone / "HEAD").is_file():  # The second is a bare clone.
            command = ["git", "-C", str(clone), "cat-file", "blob", f"{file.commit or self.commit}:{file.path}"]
            with suppress(OSError, subprocess.SubprocessError):
                return subprocess.run(command, capture_output=True, check=True, timeout=FILE_SECONDS).stdout
        try:
            return (clone / file.path).read_bytes()
        except OSError as error:
            kind = MissingFile if isinstance(error, FileNotFoundError) else InputError
            raise kind(f"Cannot read {clone / file.path}: {error.strerror}. {self._remedy(file)}") from error

    def _download(self, file: PinnedFile) -> bytes:
        base = self._origin.rstrip("/") if self.source else f"{self._origin}/{file.commit or self.commit}"
        url, pauses = f"{base}/{file.path}", list(RETRY_PAUSES)
        while True:
            try:
                return _get(url, max_size=2 * file.size)  # Room for CRLF line ends.
            except (OSError, HTTPException, ValueError) as error:
                if not (pauses and _is_transient(error)):
                    kind = MissingFile if isinstance(error, HTTPError) and error.code == 404 else InputError
                    raise kind(
                        f"Cannot download {url}: {getattr(error, 'reason', error)}.\n"
                        f"Check the network and any proxy, or run `scrimmage data fetch {self.name} --from CLONE`."
                    ) from error
                time.sleep(pauses.pop(0))


def _is_transient(error: Exception) -> bool:
    if isinstance(error, HTTPError):
        return error.code == 429 or error.code >= 500
    return isinstance(getattr(error, "reason", error), ConnectionResetError)


def _get(url: str, max_size: int) -> bytes:
    deadline = time.monotonic() + FILE_SECONDS
    content = bytearray()
    # A new opener reads the proxy settings as they are now.
    with build_opener(HTTPSHandler(context=tls_context())).open(url, timeout=SILENCE_SECONDS) as response:
        while len(content) <= max_size and (chunk := response.read1(1 << 16)):
            content += chunk
            if time.monotonic() > deadline:
                raise TimeoutError("timed out")
        if response.length and len(content) <= max_size:
            raise ConnectionResetError("the connection closed early")
    return bytes(content)
