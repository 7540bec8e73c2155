"""Letting the web pages of named origins call the server."""

import re
from collections.abc import Collection

from aiohttp import web
from aiohttp.typedefs import Handler

from scrimmage.serve.history import Refusal
from scrimmage.serve.openai_common import refused
from scrimmage.util.errors import InputError


def checked_origin(text: str) -> str:
    """As a browser writes it."""
    origin = text.strip().rstrip("/").lower()
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*\s]+", origin):
        raise InputError(f"{text!r} is not an origin. Write it like --allow-origin https://shop.example.com")
    return origin


def allow_origins(app: web.Application, origins: Collection[str]) -> None:
    @web.middleware
    async def preflight(request: web.Request, handler: Handler) -> web.StreamResponse:
        """It comes before the check of the key, which a browser does not send with it."""
        if request.method != "OPTIONS" or "Access-Control-Request-Method" not in request.headers:
            return await handler(request)
        if request.headers.get("Origin") not in origins:
            return refused(Refusal(403, "forbidden_origin", "For a web page to call this, serve with --allow-origin."))
        allowed = {
            "Access-Control-Allow-Methods": "GET, POST",
            "Access-Control-Allow-Headers": request.headers.get("Access-Control-Request-Headers", ""),
        }
        return web.Response(status=204, headers=allowed)

    async def name_origin(request: web.Request, response: web.StreamResponse) -> None:
        if (origin := request.headers.get("Origin")) in origins:
            response.headers["Access-Control-Allow-Origin"] = origin or ""
            response.headers["Access-Control-Expose-Headers"] = "Retry-After, X-Should-Retry"
            response.headers["Vary"] = "Origin"

    app.middlewares.insert(0, preflight)
    app.on_response_prepare.append(name_origin)
