"""The model behind the name `local`."""

import asyncio
from typing import Any

from yarl import URL

from scrimmage.core.errors import AccessRefused, AgentError
from scrimmage.core.model import Reply, Request
from scrimmage.models.endpoint import Endpoint
from scrimmage.models.faults import Fault
from scrimmage.models.local.process import ServerProcess, running_server
from scrimmage.models.quirks import Quirk, known_quirks
from scrimmage.models.remote import RemoteModel
from scrimmage.models.wires.base import exchange
from scrimmage.models.wires.openai_chat import OpenAIChatFormat
from scrimmage.util.errors import InputError

EMBEDDED_SETTINGS = {"temperature": 0, "max_tokens": 256}
"""So small a model is at its best without sampling, and sometimes never stops."""


class LocalModel(RemoteModel):
    concurrency = 1

    def __init__(self, weights: str, *, context: int = 32768, **options: Any) -> None:
        defaults: dict[str, Any] = {"timeout": 3600, "retries": 2} | ({} if weights else EMBEDDED_SETTINGS)
        name = f"local:{weights}" if weights else "local"
        super().__init__(name, quirks=known_quirks("local:"), **defaults | options)
        self._weights, self._context = weights, context
        self._wire = OpenAIChatFormat("local", self.settings, "local")

    def server(self) -> str:
        return self.name

    async def check(self) -> None:
        running_server(self._weights, self._context)  # Not in a thread, so that Ctrl-C can stop a download.

    async def attempt(self, request: Request, quirks: frozenset[Quirk]) -> Reply:
        try:
            with request.watcher.waiting():
                server: ServerProcess = await asyncio.to_thread(running_server, self._weights, self._context)
        except InputError as error:
            raise AccessRefused("not_configured", str(error)) from None
        headers = {"Authorization": f"Bearer {server.key}"}
        endpoint = Endpoint(URL(server.url) / "v1/chat/completions", headers, timeout=self.timeout, direct=True)
        stream = self.stream or request.watcher.on_text is not None
        try:
            return await exchange(endpoint, self._wire, request, quirks, stream=stream)
        except Fault as fault:
            if "does not match the expected" in str(fault):  # llama.cpp's 500 for output that it cannot parse.
                raise AgentError("malformed_call", f"{self.name} wrote a call that cannot be read.") from None
            raise
