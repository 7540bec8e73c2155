"""Gets tau-bench's data from its pinned commit. Everything is checked before anything is written."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import HTTPError
from urllib.request import build_opener

import msgspec
from filelock import FileLock

from scrimmage.core.errors import InputError
from scrimmage.core.paths import cache_folder
from scrimmage.suites.tau.manifest import USER_PROMPT, USER_SOURCE, Manifest, PinnedFile, load_manifest
from scrimmage.suites.tau.upstream_source import derive

FETCH_COMMAND = "scrimmage data fetch tau-bench"
SILENCE_SECONDS = 20.0
FILE_SECONDS = 300.0
RETRY_PAUSES = (0.5, 2.0)
_RECEIPT = "MANIFEST.json"

Reader = Callable[[PinnedFile], bytes]


def fetch(source: str | Path | None = None, destination: Path | None = None) -> Path:
    """Fills `destination`, the `tau-bench` folder itself, and returns it. `source` is a base URL or a clone."""
    destination = (destination or _cached_folder()).absolute()
    with _writing_to(destination):
        _install(_collect(source), destination)
    return destination


def fetch_once() -> Path:
    """The cached data, which the first process to ask downloads while the others wait."""
    destination = _cached_folder()
    if not (destination / _RECEIPT).exists():
        with _writing_to(destination):
            if not (destination / _RECEIPT).exists():
                _install(_collect(None), destination)
    return destination


def _cached_folder() -> Path:
    return cache_folder() / "data" / "tau-bench"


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


def _collect(source: str | Path | None) -> dict[str, bytes]:
    """The content of a data folder, by path."""
    manifest = load_manifest()
    pinned_url = f"https://raw.githubusercontent.com/{manifest.repository}/{manifest.commit}"
    origin = str(source or os.environ.get("SCRIMMAGE_TAU_URL") or pinned_url)
    if origin.startswith(("http://", "https://")):
        read: Reader = partial(_download, origin.rstrip("/"))
    elif (clone := Path(origin).expanduser()).is_dir():
        read = partial(_read_clone, clone, manifest)
    else:
        raise InputError(f"{origin} is not a folder. Give a clone of {manifest.repository}, or an http(s) URL.")

    print(
        f"Fetching tau-bench ({sum(file.size for file in manifest.files) / 1e6:.1f} MB) from {origin}", file=sys.stderr
    )
    contents = _read_all(partial(_read_verified, read, origin, manifest), manifest)
    for file in manifest.derived:
        if file.path == USER_PROMPT and USER_SOURCE not in contents:
            print(f"{USER_SOURCE} is missing or changed, so tau-bench's user prompt was not read.", file=sys.stderr)
        elif content := file.verified(derive(file.path, contents)):
            contents[file.path] = content
        else:
            raise InputError(f"Converting {file.path} gave the wrong hash. Please report this as a bug.")
    stored = {path: contents[path] for path in manifest.stored() if path in contents}
    return stored | {_RECEIPT: msgspec.json.format(msgspec.json.encode(manifest))}


def _read_all(read: Callable[[PinnedFile], bytes | None], manifest: Manifest) -> dict[str, bytes]:
    contents = {}
    with ThreadPoolExecutor(max_workers=8) as pool:
        results = zip(manifest.files, pool.map(read, manifest.files), strict=True)
        for done, (file, content) in enumerate(results, start=1):
            if content is not None:
                contents[file.path] = content
            if sys.stderr.isatty():
                print(f"{done} of {len(manifest.files)} files", end="\r", file=sys.stderr, flush=True)
    return contents


def _read_verified(read: Reader, origin: str, manifest: Manifest, file: PinnedFile) -> bytes | None:
    try:
        content = file.verified(read(file))
        if content is None:
            raise InputError(f"{file.path} in {origin} has the wrong hash. {_use_the_pinned_commit(manifest)}")
    except InputError:
        if file.path == USER_SOURCE:  # Runs can do without it.
            return None
        raise
    return content


def _use_the_pinned_commit(manifest: Manifest) -> str:
    return f"Use an unchanged copy of {manifest.repository} at commit {manifest.commit}."


def _read_clone(clone: Path, manifest: Manifest, file: PinnedFile) -> bytes:
    try:
        return (clone / file.path).read_bytes()
    except OSError as error:
        problem = f"Cannot read {clone / file.path}: {error.strerror}."
        raise InputError(f"{problem} {_use_the_pinned_commit(manifest)}") from error


def _download(base_url: str, file: PinnedFile) -> bytes:
    url = f"{base_url}/{file.path}"
    pauses = list(RETRY_PAUSES)
    while True:
        try:
            return _get(url, max_size=2 * file.size)  # Room for CRLF line ends.
        except (OSError, HTTPException, ValueError) as error:
            if not (pauses and _is_transient(error)):
                raise InputError(
                    f"Cannot download {url}: {getattr(error, 'reason', error)}.\n"
                    f"Check the network and any proxy, or run `{FETCH_COMMAND} --from CLONE`."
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
    with build_opener().open(url, timeout=SILENCE_SECONDS) as response:
        while len(content) <= max_size and (chunk := response.read1(1 << 16)):
            content += chunk
            if time.monotonic() > deadline:
                raise TimeoutError("timed out")
        if response.length and len(content) <= max_size:
            raise ConnectionResetError("the connection closed early")
    return bytes(content)


def _install(contents: dict[str, bytes], destination: Path) -> None:
    with TemporaryDirectory(dir=destination.parent, prefix=f".{destination.name}-") as scratch:
        staged = Path(scratch, "staged")
        for path, content in contents.items():
            (staged / path).parent.mkdir(parents=True, exist_ok=True)
            (staged / path).write_bytes(content)
        if destination.exists():
            # File by file, so that a reader never finds the folder gone. Good files are replaced by the same bytes.
            for path in contents:
                (destination / path).parent.mkdir(parents=True, exist_ok=True)
                (staged / path).replace(destination / path)
        else:
            staged.rename(destination)
    print(f"Checked and saved tau-bench in {destination}", file=sys.stderr)
