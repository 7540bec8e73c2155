"""HTTP for tools, bounded in time and size. Failures are `ToolError`s that name a host and never a whole URL."""

import asyncio
import os
import urllib.request
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp
from yarl import URL

from scrimmage.core.errors import ToolError
from scrimmage.toolkit.web.public_addresses import PublicAddressCheck
from scrimmage.util.tls import tls_context

MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; scrimmage)", "Accept-Encoding": "gzip, deflate"}


@dataclass(frozen=True, repr=False)
class Response:
    url: URL
    status: int
    content_type: str
    """Empty when the server gave none."""
    charset: str | None
    location: str
    body: bytes
    cut_short: bool


def web_address(text: str, base: URL | None = None) -> URL | None:
    try:
        url = base.join(URL(text.strip())) if base else URL(text.strip())
        return url if url.scheme in ("http", "https") and url.host and url.port else None
    except ValueError:
        return None


async def send(
    method: str,
    url: URL,
    *,
    seconds: float,
    max_bytes: int,
    allow_private: bool,
    wanted: Callable[[str], bool] = lambda kind: True,
    headers: Mapping[str, str] | None = None,
    failure: type[ToolError] = ToolError,
    **content: Any,
) -> Response:
    """One request. A redirect is not followed, as it would carry a key elsewhere. `failure` is raised for no reply."""
    guard = PublicAddressCheck()
    connector = aiohttp.TCPConnector(
        resolver=aiohttp.ThreadedResolver(),
        socket_factory=None if allow_private else guard.open_socket,
        ssl=tls_context() if url.scheme == "https" else True,
    )
    # A proxy would choose the address itself, out of the guard's sight.
    proxy = _proxy_for(url) if allow_private else None
    try:
        async with (
            aiohttp.ClientSession(connector=connector, headers=_HEADERS, timeout=aiohttp.ClientTimeout()) as session,
            asyncio.timeout(seconds),
            session.request(method, url, headers=headers, proxy=proxy, allow_redirects=False, **content) as reply,
        ):
            kind = reply.content_type if "Content-Type" in reply.headers else ""
            location = reply.headers.get("Location", "") if reply.status in _REDIRECTS else ""
            body = await _read(reply, max_bytes) if wanted(kind) and not location else b""
            return Response(url, reply.status, kind, reply.charset, location, body[:max_bytes], len(body) > max_bytes)
    except TimeoutError:
        problem = f"did not finish answering within {seconds:g} seconds"
    except (aiohttp.ClientError, OSError, ValueError) as error:
        blocked = guard.refused and not guard.allowed
        problem = "is a private or local address, which this tool may not open" if blocked else _describe(error)
    # Raised out here so that it has no link to aiohttp's exception, which holds the URL and the headers.
    raise failure(f"{url.host} {problem}.")


async def download(
    url: URL, *, seconds: float, max_bytes: int, allow_private: bool, wanted: Callable[[str], bool] = lambda kind: True
) -> Response:
    """A GET that follows redirects, all within the one time limit. An unwanted type's body is left unread."""
    try:
        async with asyncio.timeout(seconds):
            for _ in range(MAX_REDIRECTS + 1):
                response = await send(
                    "GET", url, seconds=seconds, max_bytes=max_bytes, allow_private=allow_private, wanted=wanted
                )
                if not response.location:
                    return response
                if not (target := web_address(response.location, url)):
                    raise ToolError(f"{url.host} redirects to something other than an http or https address.")
                url = target
    except TimeoutError:
        raise ToolError(f"{url.host} did not finish answering within {seconds:g} seconds.") from None
    raise ToolError(f"{url.host} redirects more than {MAX_REDIRECTS} times.")


async def _read(reply: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    """Stops just past the limit. aiohttp decompresses only as fast as this reads."""
    body = bytearray()
    while len(body) <= max_bytes and (chunk := await reply.content.read(1 << 16)):
        body += chunk
    return bytes(body)


def _describe(error: Exception) -> str:
    match error:
        case aiohttp.ClientConnectorDNSError():
            return "was not found. Check the address"
        case aiohttp.ClientSSLError():
            return "has no trusted certificate, or does not speak https"
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return "could not be reached through the proxy"
        case aiohttp.ClientConnectorError():
            return f"could not be reached ({os.strerror(error.errno) if error.errno else 'no connection'})"
        case ValueError():
            return "is not a valid address"
    return f"sent a broken reply ({type(error).__name__})"


def _proxy_for(url: URL) -> str | None:
    """Not aiohttp's `trust_env`, which would also send the passwords in ~/.netrc."""
    host = url.host or ""
    if host in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(host):
        return None
    proxy = urllib.request.getproxies().get(url.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
