import os
import sys
from contextlib import suppress
from typing import Annotated

from typer import Option

from scrimmage.cli import options


def view(
    folder: options.Folder,
    port: Annotated[int | None, Option(min=0, max=65535, help="[default: as last time, or 7575]")] = None,
    browser: Annotated[bool, Option(help="Open a browser, when run from a desktop's terminal.")] = True,
) -> None:
    """Browse a folder's episodes, a lane per agent. Only this machine can connect."""
    import asyncio
    import threading
    import webbrowser

    from scrimmage.report.viewer.server import Viewer

    viewer = Viewer(folder, port)
    with viewer.socket, suppress(KeyboardInterrupt):
        print(viewer.url, flush=True)
        print("The viewer is running. Ctrl-C stops it.", file=sys.stderr)
        if viewer.usual_port not in (None, viewer.socket.getsockname()[1]):
            print(f"Port {viewer.usual_port} is in use, so earlier links to this folder differ.", file=sys.stderr)
        has_desktop = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if browser and has_desktop and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[viewer.url], daemon=True).start()
        asyncio.run(viewer.serve())
