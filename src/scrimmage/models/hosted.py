"""A model that is reached over HTTP, in one of the two wire formats."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from yarl import URL

from scrimmage.core.errors import RunStopped
from scrimmage.core.model import Reply, Request
from scrimmage.core.prompt import digest
from scrimmage.models.endpoint import Endpoint
from scrimmage.models.faults import Fault
from scrimmage.models.providers import PROVIDERS
from scrimmage.models.quirks import Quirk, known_quirks
from scrimmage.models.remote import RemoteModel
from scrimmage.models.wires.anthropic import AnthropicFormat
from scrimmage.models.wires.base import Wire, exchange
from scrimmage.models.wires.openai_chat import OpenAIChatFormat
from scrimmage.util.errors import InputError


class HostedModel(RemoteModel):
    def __init__(
        self,
        provider: str,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        ca_bundle: str | None = None,
        **options: Any,
    ) -> None:
        self._provider_name, self._model = provider, model
        self._provider = row = PROVIDERS[provider]
        listed_as = (row.prices, model) if row.prices else None
        name = f"{provider}:{model}"
        super().__init__(name, listed_as=listed_as, quirks=known_quirks(name), **options)
        self.key_variable = row.key_variable
        self._base_url, self._api_key, self._ca_bundle = base_url, api_key, ca_bundle
        self._headers = dict(headers or {})

    def __getstate__(self) -> dict[str, Any]:
        """For a worker on another machine: where the server is, but no key from this environment."""
        state = {name: value for name, value in vars(self).items() if name not in ("_endpoint", "_key", "_wire")}
        return state | {"_base_url": self._base_url or os.environ.get(self._provider.url_variable)}

    def server(self) -> str:
        return f"{self._endpoint.url.with_user(None).with_query(None)} {self._model}"

    async def check(self) -> None:
        await self._endpoint.check()

    async def attempt(self, request: Request, quirks: frozenset[Quirk]) -> Reply:
        stream = self.stream or request.watcher.on_text is not None
        try:
            return await exchange(self._endpoint, self._wire, request, quirks, stream=stream)
        except (Fault, RunStopped) as error:
            url = self._endpoint.url
            hide(error, [self._key, url.password, *url.query.values(), *self._headers.values()])
            raise

    @cached_property
    def _key(self) -> str:
        key = (self._api_key or os.environ.get(self.key_variable, "")).strip()
        if not key and self._provider.needs_key and not self._base_url:
            raise InputError(f"{self.name} needs a key. Set {self.key_variable} (to anything, if the server has none).")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"The key for {self.name} holds a character that no key has. Check {self.key_variable}.")
        return key

    @cached_property
    def _wire(self) -> Wire:
        # Two servers under one provider's name are two providers, as far as opaque fields go.
        origin = f"{self._provider_name}@{digest(str(self._endpoint.url.origin()))[:8]}"
        kind = AnthropicFormat if self._provider.wire == "anthropic" else OpenAIChatFormat
        return kind(self._model, self.settings, origin)

    @cached_property
    def _endpoint(self) -> Endpoint:
        variable = self._provider.url_variable
        try:
            base = URL((self._base_url or os.environ.get(variable) or self._provider.base_url).strip())
        except ValueError:
            base = URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise InputError(f"{self.name} needs a server's address. Set {variable} to a URL that starts with http.")
        path, key = base.path.rstrip("/"), self._key
        headers = {"Authorization": f"Bearer {key}"} if key and not base.user else {}
        if self._provider.wire == "anthropic":
            path = path.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"
            headers = {"x-api-key": key, "anthropic-version": "2023-06-01"}
        else:
            if self._provider_name == "azure":
                path, headers = path or "/openai/v1", {"api-key": key}
            path = path.removesuffix("/chat/completions") + "/chat/completions"
        url = base.with_path(path, keep_query=True)
        return Endpoint(url, headers | self._headers, timeout=self.timeout, ca_bundle=self._ca_bundle)


def hide(error: Exception, secrets: list[str | None]) -> None:
    """Servers quote a refused key back, and error messages end up in logs and reports."""
    text = str(error)
    for secret in secrets:
        if secret and len(secret) >= 6:
            text = text.replace(secret.removeprefix("Bearer "), "[hidden]")
    error.args = (text[:600],)
