"""HTTP to one server: connections, proxies, certificates, and replies as JSON or as server-sent events."""

import asyncio
import json
import os
import re
import ssl
import urllib.request
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from scrimmage.core.errors import AccessRefused
from scrimmage.core.messages import encodable
from scrimmage.models.faults import Fault
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import after_this_run
from scrimmage.util.secrets import shorten
from scrimmage.util.tls import tls_context

MAX_REPLY_BYTES = 64 << 20
CONNECT_SECONDS = 15
KEEP_ALIVE_TYPES = ("ping", "keepalive", "keep_alive", "heartbeat")
END_OF_STREAM = {"type": "[DONE]"}
_FIRST_HALF = re.compile(rb'(?<!\\)\\ud[89ab][0-9a-f]{2}(?=")', re.IGNORECASE)
_SECOND_HALF = re.compile(rb'"(?=\\ud[c-f][0-9a-f]{2})', re.IGNORECASE)

_CONNECT_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS)
_SESSIONS: dict[asyncio.AbstractEventLoop, tuple[aiohttp.ClientSession, AsyncGenerator[None]]] = {}


class Endpoint:
    def __init__(
        self, url: URL, headers: dict[str, str], *, timeout: float, ca_bundle: str | None = None, direct: bool = False
    ) -> None:
        self.url = url
        self._headers = {"Content-Type": "application/json", "User-Agent": "scrimmage", **headers}
        self._timeout = timeout
        self._proxy = None if direct else _proxy_for(url)
        self._tls: ssl.SSLContext | bool = tls_context(ca_bundle) if url.scheme == "https" else True

    async def post(self, body: bytes, on_event: Callable[[Any], None], on_progress: Callable[[], None]) -> Any:
        """The reply's JSON, or None when it came as events, which go to `on_event`. Raises `Fault`."""
        session, loop = await _session(), asyncio.get_running_loop()
        deadline = asyncio.timeout(self._timeout)

        def progressed() -> None:
            on_progress()
            if self._timeout and not deadline.expired():
                deadline.reschedule(loop.time() + self._timeout)

        try:
            async with (
                deadline,
                session.post(
                    self.url,
                    data=body,
                    headers=self._headers,
                    proxy=self._proxy,
                    ssl=self._tls,
                    timeout=_CONNECT_TIMEOUT,
                    allow_redirects=False,  # A redirect would carry the key elsewhere.
                ) as response,
            ):
                return await _read(response, on_event, progressed)
        except aiohttp.ClientConnectorCertificateError as error:
            raise AccessRefused("certificate", self._untrusted(error.certificate_error)) from None
        except aiohttp.ClientHttpProxyError as error:
            raise Fault(error.status, "the proxy refused the connection") from None
        except (aiohttp.ClientError, OSError) as error:
            if deadline.expired():
                raise Fault(0, f"the server sent no part of a reply for {self._timeout:g} s") from None
            raise Fault(0, f"{type(error).__name__}: {error}") from None

    async def check(self) -> None:
        """Open a connection and close it again, which costs nothing and sends no key."""
        target = self._proxy or self.url
        tls = self._tls if target is self.url and target.scheme == "https" else None
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                _, writer = await asyncio.open_connection(target.raw_host, target.port, ssl=tls)
        except ssl.SSLCertVerificationError as error:
            raise InputError(self._untrusted(error)) from None
        except OSError as error:
            what = "the proxy" if self._proxy else "the model's server"
            why = os.strerror(error.errno) if error.errno and error.errno > 1 else error.strerror or "no answer"
            raise InputError(
                f"Cannot reach {what} at {target.origin()} ({why}). Check the address, and that it is running."
            ) from None
        writer.close()
        with suppress(OSError):
            await writer.wait_closed()

    def _untrusted(self, error: Exception) -> str:
        why = getattr(error, "verify_message", error)
        return f"The certificate of {self.url.host} is not trusted ({why}). Point SSL_CERT_FILE at your CA bundle."


async def _read(
    response: aiohttp.ClientResponse, on_event: Callable[[Any], None], progressed: Callable[[], None]
) -> Any:
    """`progressed` is called for each piece of the reply. Padding and keep-alives are none."""
    if not 200 <= response.status < 300:
        raise Fault.from_response(response.status, await _rest_of(response, lambda: None), response.headers)
    # Servers mislabel their bodies, and stream or not whatever was asked, so the first bytes decide.
    start = b""
    while not start and (chunk := await _next_chunk(response)):
        start = chunk.removeprefix(b"\xef\xbb\xbf").lstrip()
    if start[:1] in (b"{", b"[", b"<", b""):
        return _decode(start if response.content.at_eof() else start + await _rest_of(response, progressed))
    events = _EventParser(on_event)
    if events.feed(start):
        progressed()
    while chunk := await _next_chunk(response):
        if events.feed(chunk):
            progressed()
        if events.ended:
            break
    events.feed(b"\n\n")
    return None


async def _rest_of(response: aiohttp.ClientResponse, progressed: Callable[[], None]) -> bytes:
    pieces = []
    while chunk := await _next_chunk(response):
        pieces.append(chunk)
        if not chunk.isspace():
            progressed()
    return b"".join(pieces)


async def _next_chunk(response: aiohttp.ClientResponse) -> bytes:
    chunk = await response.content.readany()
    if response.content.total_bytes > MAX_REPLY_BYTES:
        raise Fault(413, f"the reply is over {MAX_REPLY_BYTES >> 20} MB")
    return chunk


class _EventParser:
    def __init__(self, on_event: Callable[[Any], None]) -> None:
        self._on_event = on_event
        self._rest = b""
        self._data = self._half = b""
        self._is_ping = self.ended = False

    def feed(self, chunk: bytes) -> bool:
        """Whether the chunk brought more than keep-alives."""
        has_news = False
        *lines, self._rest = (self._rest + chunk).split(b"\n")
        for line in lines:
            field, _, value = line.strip().partition(b":")
            if field == b"event":
                self._is_ping = value.strip() == b"ping"
            elif field == b"data" and self._is_ping:  # Its data may be any text.
                self._is_ping = False
            elif field == b"data" and value.strip() == b"[DONE]":
                self.ended = True
                self._on_event(END_OF_STREAM)
            elif field == b"data":
                self._data += self._rejoined(value) if b"\\u" in value else value
                try:  # Some servers leave out the blank line after an event, and some spread one over lines.
                    event = _decode(self._data)
                except Fault:
                    continue
                self._data = b""
                has_news = has_news or not is_keep_alive(event)
                self._on_event(event)
            elif field == b"error":
                raise Fault.from_error_field(_decode(value))
            elif not line.strip():
                self._is_ping = False
                if self._data.strip():
                    raise Fault(0, "an event of the stream is not JSON")
        return has_news

    def _rejoined(self, data: bytes) -> bytes:
        """Servers that count in UTF-16 can end one event with half an emoji, and start the next with the rest."""
        data = _SECOND_HALF.sub(lambda quote: quote[0] + self._half, data, 1)
        first = _FIRST_HALF.search(data)
        self._half = first[0] if first else b""
        return _FIRST_HALF.sub(b"", data, 1)


def is_keep_alive(event: Any) -> bool:
    match event:
        case {"choices": [{"delta": dict(delta)} as choice]}:
            return not (choice.get("finish_reason") or any(value for key, value in delta.items() if key != "role"))
        case {"choices": []}:
            return not event.get("usage")
        case {"type": kind}:
            return kind in KEEP_ALIVE_TYPES
    return not event


def _decode(body: bytes) -> Any:
    try:
        return msgspec.json.decode(body)
    except (msgspec.DecodeError, ValueError, RecursionError):
        pass
    try:  # Slower, but takes NaN, raw control characters, broken UTF-8 and half an emoji.
        value = json.loads(body.decode(errors="replace"), strict=False)
        return json.loads(encodable(json.dumps(value, ensure_ascii=False)))
    except (ValueError, RecursionError):
        raise Fault(0, f"the reply is not JSON: {shorten(body[:400].decode(errors='replace'), 80)!r}") from None


async def _session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in _SESSIONS:
        session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar())
        closer = _close_with_loop(loop, session)
        _SESSIONS[loop] = session, closer
        await anext(closer)
        after_this_run(closer.aclose)  # A loop that stands still would not notice the server hanging up.
    return _SESSIONS[loop][0]


async def _close_with_loop(loop: asyncio.AbstractEventLoop, session: aiohttp.ClientSession) -> AsyncGenerator[None]:
    """A loop finalises its async generators as it shuts down, so users have nothing to close."""
    try:
        yield
    finally:
        del _SESSIONS[loop]
        await session.close()


def _proxy_for(url: URL) -> URL | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(f"{url.host}:{url.port}") or urllib.request.proxy_bypass(str(url.host)):
        return None
    with suppress(ValueError):
        address = URL(proxy if re.match(r"\w+://", proxy) else f"http://{proxy}")
        if address.scheme in ("http", "https") and address.host:
            return address
    raise InputError(f"The proxy set for {url.scheme} is not an http:// or https:// address. Fix it, or set NO_PROXY.")
