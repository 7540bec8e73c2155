"""A JSON service that takes a key, which must never come back in a result or an error."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, quote_plus

from yarl import URL

from scrimmage.core.errors import ToolError, ToolOutage
from scrimmage.toolkit.web.download import send

_HINTS = {
    401: "The API key was refused, so trying again will not help.",
    403: "Access was refused, so trying again will not help.",
    429: "The rate limit or the quota is used up.",
}
_SHORTEST_SECRET = 6  # Local servers take a placeholder such as "none", and hiding that would mangle ordinary words.


@dataclass(frozen=True)
class JsonApi:
    name: str
    url: URL
    seconds: float
    max_bytes: int
    key: str = field(repr=False)

    async def call(self, method: str, path: str, **content: Any) -> dict[str, Any]:
        url = (self.url / path).with_query(self.url.query)
        response = await send(
            method,
            url,
            seconds=self.seconds,
            max_bytes=self.max_bytes,
            allow_private=True,
            failure=ToolOutage,
            **content,
        )
        if response.cut_short:
            raise ToolError(f"{self.name}'s reply is over {self.max_bytes:,} bytes.")
        try:
            reply = json.loads(response.body)
        except (ValueError, RecursionError):
            reply = None
        if response.status != 200:
            parts = (
                f"{self.name} answered HTTP {response.status}.",
                _HINTS.get(response.status),
                self.complaint(reply),
            )
            is_bad_request = response.status in (400, 404, 413, 414, 422) and "credit" not in self.complaint(reply)
            raise (ToolError if is_bad_request else ToolOutage)(" ".join(filter(None, parts)))
        if not isinstance(reply, dict):
            raise ToolOutage(f"{self.name}'s reply is not a JSON object.")
        return reply

    def complaint(self, reply: object) -> str:
        """What the service says went wrong, if anything."""
        while isinstance(reply, dict):
            reply = reply.get("error") or reply.get("message") or reply.get("detail")
        return " ".join(self.without_key(reply).split())[:300] if isinstance(reply, str) else ""

    def without_key(self, text: str) -> str:
        if len(self.key) < _SHORTEST_SECRET:
            return text
        in_url = URL.build(query={"": self.key}).raw_query_string[1:]
        for spelling in (self.key, in_url, quote(self.key, safe=""), quote_plus(self.key)):
            text = text.replace(spelling, "[key]")
        # OpenAI quotes the two ends of a wrong key, with stars between.
        return re.sub(rf"{re.escape(self.key[:3])}[\w-]{{0,20}}\*{{3,}}[\w-]*", "[key]", text)
