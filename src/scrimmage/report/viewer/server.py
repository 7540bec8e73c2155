"""The viewer's web server, which only reads, and answers only this machine."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from sys import platform
from urllib.parse import parse_qsl

import msgspec

from scrimmage.harness.store import Store
from scrimmage.report.viewer import api
from scrimmage.util.errors import InputError, ScrimmageError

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
    "/api/call": api.call,
    "/api/coordination": api.coordination,
}


class Viewer(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = platform != "win32"  # There it would share a port that is in use.
    request_queue_size = 64

    def __init__(self, folder: Path, port: int | None = None) -> None:
        with Store(folder) as store:
            self.folder = store.folder
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        for choice in (DEFAULT_PORT, 0) if port is None else (port,):
            try:
                self.socket.bind(("127.0.0.1", choice))
                break
            except OSError as error:
                if choice != DEFAULT_PORT or port:
                    self.server_close()
                    raise InputError(f"Cannot use port {choice}: {error.strerror}. Give another --port.") from None
        self.server_activate()
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}/"


class _Handler(BaseHTTPRequestHandler):
    server: Viewer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 30

    def handle(self) -> None:
        with suppress(ConnectionError):  # The reader moved on.
            super().handle()

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        files = {f"/{file.name}": file for file in _STATIC.iterdir()} | {"/": _STATIC / "index.html"}
        report = self.server.folder / "report.html"
        if not _OWN_HOST.fullmatch(self.headers.get("Host", "")):
            self._refuse(HTTPStatus.FORBIDDEN, f"The viewer answers only at {self.server.url}")
        elif path in _ANSWERS:
            self._answer(path, dict(parse_qsl(query)))
        elif path in files:
            self._send(files[path].read_bytes(), _TYPES.get(files[path].suffix, "text/plain"))
        elif path == "/report.html" and report.is_file():
            self._send(report.read_bytes(), "text/html", policy=_REPORT_POLICY)
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def _answer(self, path: str, query: Mapping[str, str]) -> None:
        try:
            # Opened each time, so that the viewer holds nothing that a running sweep needs.
            with Store(self.server.folder) as store:
                body = msgspec.json.encode(_ANSWERS[path](store, query))
        except ScrimmageError as error:
            status = HTTPStatus.NOT_FOUND if isinstance(error, InputError) else HTTPStatus.SERVICE_UNAVAILABLE
            self._refuse(status, str(error))
        except Exception as error:  # With no answer, the page would say that the viewer has stopped.
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"This cannot be shown. {type(error).__name__}: {error}")
            raise
        else:
            self._send(body, "application/json")

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(reason.encode(errors="replace"), "text/plain", status)

    def _send(self, body: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK, policy: str = _PAGE_POLICY) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", policy)
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass
