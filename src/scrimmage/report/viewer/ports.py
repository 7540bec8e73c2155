"""The viewer's port. A folder gets the one that it had before, so that links to its episodes keep working."""

import os
import socket
from contextlib import suppress
from pathlib import Path

from scrimmage.core.prompt import digest
from scrimmage.util.errors import InputError
from scrimmage.util.paths import cache_folder


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"Cannot use port {port}: {os.strerror(error.errno or 0)}. Give another --port.") from None


def listen_as_before(folder: Path, default: int) -> tuple[socket.socket, int | None]:
    """On the folder's usual port, at first the default, or else a free one. Also gives the usual port, if any."""
    kept = cache_folder() / "viewer-ports" / digest(folder.resolve().as_uri())
    usual = None
    with suppress(OSError, ValueError):
        usual = min(abs(int(kept.read_text())), 65535)
    try:
        listening = listen(usual or default)
    except InputError:
        listening = listen(0)
    if not usual:
        with suppress(OSError):  # The viewer works without a cache folder.
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(str(listening.getsockname()[1]))
    return listening, usual
