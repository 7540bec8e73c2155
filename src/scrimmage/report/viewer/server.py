"""The viewer's web server, which only reads, and answers only this machine."""

import asyncio
import re
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from aiohttp import web

from scrimmage.harness.store import Store
from scrimmage.report.viewer import api, ports
from scrimmage.util.errors import InputError, ScrimmageError

if TYPE_CHECKING:
    from scrimmage.report.viewer.search_index import SearchIndex

DEFAULT_PORT = 7575
_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# Any other name that leads here is another site's, rebound to this address. Any port will do, for tunnels.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_PAGE_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
_ANSWERS: dict[str, Callable[[Store, Mapping[str, str]], object]] = {
    "/api/sweep": api.sweep,
    "/api/episode": api.episode,
    "/api/hits": api.hits,
    "/api/call": api.call,
    "/api/coordination": api.coordination,
}


class Viewer:
    """Takes its port at once, so that `url` is known before `serve` runs."""

    def __init__(self, folder: Path, port: int | None = None) -> None:
        with Store(folder) as store:
            self.folder = store.folder
        self.socket, self.usual_port = (
            ports.listen_as_before(self.folder, DEFAULT_PORT) if port is None else (ports.listen(port), None)
        )
        self._index: SearchIndex | None = None
        self._making_index = threading.Lock()
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}/"

    async def serve(self) -> None:
        """Until it is cancelled."""
        app = web.Application()
        app.router.add_get("/{path:.*}", self._get)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.SockSite(runner, self.socket).start()
            await asyncio.Event().wait()
        finally:
            await runner.cleanup()
            if self._index:
                self._index.close()

    async def _get(self, request: web.Request) -> web.Response:
        if not _OWN_HOST.fullmatch(request.headers.get("Host", "")):
            return _refusal(403, f"The viewer answers only at {self.url}")
        try:
            return await asyncio.to_thread(self._read, request.path, request.query)
        except ScrimmageError as error:
            return _refusal(404 if isinstance(error, InputError) else 503, str(error))
        except Exception as error:  # The page shows this reason.
            request.app.logger.exception("The viewer failed.")
            return _refusal(500, f"This cannot be shown. {type(error).__name__}: {error}")

    def _read(self, path: str, query: Mapping[str, str]) -> web.Response:
        if answer := (_ANSWERS | {"/api/search": self._search}).get(path):
            # Opened each time, so that the viewer holds nothing that a running sweep needs.
            with Store(self.folder) as store:
                return _response(msgspec.json.encode(answer(store, query)), "application/json")
        files = {f"/{file.name}": file for file in _STATIC.iterdir()} | {"/": _STATIC / "index.html"}
        if path in files:
            return _response(files[path].read_bytes(), _TYPES.get(files[path].suffix, "text/plain"))
        if path == "/report.html":
            with Store(self.folder) as store:
                return _response(api.report(store).encode(), "text/html", policy=_REPORT_POLICY)
        return _refusal(404, "There is no such page.")

    def _search(self, store: Store, query: Mapping[str, str]) -> object:
        from scrimmage.report.viewer.search_index import SearchIndex

        with self._making_index:
            index = self._index = self._index or SearchIndex()
        return api.search(index, store, query)


def _refusal(status: int, reason: str) -> web.Response:
    return _response(reason.encode(errors="replace"), "text/plain", status)


def _response(body: bytes, kind: str, status: int = 200, policy: str = _PAGE_POLICY) -> web.Response:
    headers = {
        "Content-Security-Policy": policy,
        "Cross-Origin-Resource-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return web.Response(body=body, status=status, content_type=kind, charset="utf-8", headers=headers)
