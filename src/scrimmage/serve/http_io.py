"""What both protocols need of HTTP."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import msgspec
from aiohttp import web

from scrimmage.serve.history import Refusal

READ_SECONDS = 60
KEEP_ALIVE_SECONDS = 15


def caller_of(request: web.Request) -> str:
    scheme, _, key = request.headers.get("Authorization", "").partition(" ")
    return hashed(key.strip() if scheme.lower() == "bearer" else "")


def hashed(key: str) -> str:
    return hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()


async def body_of(request: web.Request) -> bytes:
    # A web page can send other types to a local port without asking its browser first.
    if not request.content_type.endswith("json"):
        raise Refusal(415, "unsupported_media_type", "Send JSON, with the header Content-Type: application/json.")
    limit = request.client_max_size
    try:
        if (request.content_length or 0) <= limit:
            async with asyncio.timeout(READ_SECONDS):
                return await request.read()
    except TimeoutError:
        raise Refusal(408, "request_timeout", f"The request did not arrive within {READ_SECONDS} seconds.") from None
    except web.RequestPayloadError:
        raise Refusal(400, "invalid_request", "The request's body cannot be read.") from None
    except web.HTTPRequestEntityTooLarge:
        pass
    raise Refusal(413, "request_too_large", f"A request may have up to {limit / (1 << 20):g} MB.")


def as_json(value: object, status: int = 200, headers: dict[str, str] | None = None) -> web.Response:
    return web.Response(
        body=msgspec.json.encode(value), status=status, headers=headers, content_type="application/json"
    )


class Events:
    """Server-sent events. The response starts with the first, so that an early failure still gets its status."""

    def __init__(self, request: web.Request) -> None:
        self._request = request
        self.response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream", "Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        )

    async def send(self, value: object, name: str = "") -> None:
        await self.write((f"event: {name}\n".encode() if name else b"") + b"data: " + msgspec.json.encode(value))

    async def write(self, line: bytes) -> None:
        await self.response.prepare(self._request)
        await self.response.write(line + b"\n\n")

    @asynccontextmanager
    async def kept_alive(self) -> AsyncIterator[None]:
        """Proxies hang up on a team that works in silence."""

        async def beat() -> None:
            with suppress(ConnectionError):
                while True:
                    await asyncio.sleep(KEEP_ALIVE_SECONDS)
                    await self.write(b": working")

        beating = asyncio.create_task(beat())
        try:
            yield
        finally:
            beating.cancel()
