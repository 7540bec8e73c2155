"""A model that is reached over HTTP, in one of the three wire formats."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import replace
from yarl import URL

from scrimmage.core.errors import RunStopped
from scrimmage.core.model import Reply, Request
from scrimmage.core.prompt import digest
from scrimmage.models.endpoint import Endpoint
from scrimmage.models.faults import Fault
from scrimmage.models.providers import PROVIDERS
from scrimmage.models.quirks import Quirk, known_quirks, revealed_by
from scrimmage.models.remote import RemoteModel
from scrimmage.models.wires.anthropic import AnthropicFormat
from scrimmage.models.wires.base import Wire, exchange
from scrimmage.models.wires.openai_chat import OpenAIChatFormat
from scrimmage.models.wires.openai_responses import OpenAIResponsesFormat
from scrimmage.models.wires.openai_responses.request import CHAT_ONLY_SETTINGS
from scrimmage.util.errors import InputError
from scrimmage.util.secrets import HIDDEN, hide, secrets_in


class WireRoute(NamedTuple):
    format: type[Wire]
    path: str


WIRES = {
    "chat": WireRoute(OpenAIChatFormat, "/chat/completions"),
    "responses": WireRoute(OpenAIResponsesFormat, "/responses"),
    "anthropic": WireRoute(AnthropicFormat, "/v1/messages"),
}
SHORTEST_KEY = 20
"""A shorter one is a placeholder, which a model may well write by chance."""
AZURE_HOSTS = (".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com")
_FROM_THE_ENVIRONMENT = ("_endpoint", "_key", "_routes", "_base", "_default_wire", "_server")


class HostedModel(RemoteModel):
    def __init__(
        self,
        provider: str,
        model: str,
        /,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        extra_headers: Mapping[str, str] | None = None,
        ca_bundle: str | None = None,
        wire: str | None = None,
        **options: Any,
    ) -> None:
        self._provider_name, self._model = provider, model
        self._provider = row = PROVIDERS[provider]
        listed_as = (row.prices, model.removeprefix("models/")) if row.prices else None
        name = f"{provider}:{model}"
        super().__init__(name, listed_as=listed_as, quirks=known_quirks(name), **options)
        self.key_variable = row.key_variable
        self._base_url, self._api_key, self._ca_bundle = base_url, api_key, ca_bundle
        self._headers = {**(headers or {}), **(extra_headers or {})}  # The second is the SDKs' name.
        choices = ("anthropic",) if row.wire == "anthropic" else ("chat", "responses")
        if wire is not None and wire not in choices:
            raise InputError(f"The wire format of {self.name} cannot be {wire!r}. Give {' or '.join(choices)}.")
        self._chosen_wire = wire

    @property
    def wire(self) -> str:
        """The format of its next request."""
        return self._wire_name(self.quirks)

    def identity(self) -> str:
        return super().identity() + (f' {{"wire":"{self._chosen_wire}"}}' if self._chosen_wire else "")

    def __getstate__(self) -> dict[str, Any]:
        """For a worker on another machine: where the server is, but no key from this environment."""
        state = {name: value for name, value in vars(self).items() if name not in _FROM_THE_ENVIRONMENT}
        return state | {"_base_url": self._base_url or os.environ.get(self._provider.url_variable)}

    def server(self) -> str:
        return self._server

    def address(self) -> str:
        try:
            return str(self._base.with_user(None).with_query(None)).rstrip("/")
        except InputError:  # `check` reports it.
            return ""

    async def check(self) -> None:
        await self._endpoint.check()

    async def attempt(self, request: Request, quirks: frozenset[Quirk]) -> Reply:
        stream = self.stream or request.watcher.on_text is not None
        try:
            reply = await self._exchange(request, quirks, stream=stream)
        except (Fault, RunStopped) as error:
            hide(error, [self._key, *self._headers.values(), *secrets_in([str(self._base), self.settings])])
            raise
        if len(self._key) >= SHORTEST_KEY and self._key in reply.text:  # Some gateways answer with their own errors.
            return replace(reply, text=reply.text.replace(self._key, HIDDEN))
        return reply

    async def _exchange(self, request: Request, quirks: frozenset[Quirk], *, stream: bool) -> Reply:
        endpoint, wire = self._route(quirks)
        try:
            return await exchange(endpoint, wire, request, quirks, stream=stream)
        except Fault as fault:
            if fault.status == 404 and self._wire_name(quirks | revealed_by(str(fault))) != self._wire_name(quirks):
                fault.status = 400  # The model is there, in the other format.
            # A conversation that began under another account, or in another region.
            is_unreadable = "invalid_encrypted_content" in str(fault)
            if is_unreadable and isinstance(wire, OpenAIResponsesFormat) and wire.forget_reasoning(request):
                fault.status = 0
            raise

    @cached_property
    def _server(self) -> str:
        return f"{self._endpoint.url.with_user(None).with_query(None)} {self._model}"

    @cached_property
    def _key(self) -> str:
        key = (self._api_key or os.environ.get(self.key_variable, "")).strip()
        if not key and self._provider.needs_key and not self._base_url:
            raise InputError(f"{self.name} needs a key. Set {self.key_variable} (to anything, if the server has none).")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"The key for {self.name} holds a character that no key has. Check {self.key_variable}.")
        return key

    def _wire_name(self, quirks: frozenset[Quirk]) -> str:
        """The user's choice, or else what the server's refusals have shown, or else what suits the address."""
        if self._chosen_wire or self._provider.wire == "anthropic":
            return self._chosen_wire or "anthropic"
        if Quirk.NEEDS_RESPONSES in quirks:
            return "responses"
        return "chat" if Quirk.NO_RESPONSES in quirks else self._default_wire

    @cached_property
    def _default_wire(self) -> str:
        path = self._base.path.rstrip("/")
        if path.endswith(WIRES["responses"].path):
            return "responses"
        if self._provider.wire != "responses" or path.endswith(WIRES["chat"].path):
            return "chat"
        host = str(self._base.host)
        is_azure = (self._provider_name == "azure" or host.endswith(AZURE_HOSTS)) and "/deployments/" not in path
        is_own_address = is_azure or f".{host}".endswith(".api.openai.com")
        given = {name for name, value in self.settings.items() if value is not None}
        return "responses" if is_own_address and CHAT_ONLY_SETTINGS.isdisjoint(given) else "chat"

    def _route(self, quirks: frozenset[Quirk]) -> tuple[Endpoint, Wire]:
        name = self._wire_name(quirks)
        if name not in self._routes:
            # Two servers under one provider's name are two providers, as far as opaque fields go.
            origin = f"{self._provider_name}@{digest(str(self._base.origin()))[:8]}"
            if name == "responses":  # Encrypted reasoning is of use only to the model that wrote it.
                origin += f"/responses/{self._model}"
            self._routes[name] = self._endpoint_for(name), WIRES[name].format(self._model, self.settings, origin)
        return self._routes[name]

    @cached_property
    def _routes(self) -> dict[str, tuple[Endpoint, Wire]]:
        return {}

    @cached_property
    def _endpoint(self) -> Endpoint:
        """The first that is tried."""
        return self._route(frozenset())[0]

    @cached_property
    def _base(self) -> URL:
        variable = self._provider.url_variable
        try:
            base = URL((self._base_url or os.environ.get(variable) or self._provider.base_url).strip())
        except ValueError:
            base = URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise InputError(f"{self.name} needs a server's address. Set {variable} to a URL that starts with http.")
        return base

    def _endpoint_for(self, wire: str) -> Endpoint:
        base = self._base
        path, key = base.path.rstrip("/"), self._key
        headers = {"Authorization": f"Bearer {key}"} if key and not base.user else {}
        if wire == "anthropic":
            path = path.removesuffix("/messages").removesuffix("/v1")
            headers = {"x-api-key": key, "anthropic-version": "2023-06-01"}
        else:
            if self._provider_name == "azure":
                path, headers = path or "/openai/v1", {"api-key": key}
            path = path.removesuffix(WIRES["chat"].path).removesuffix(WIRES["responses"].path)
        url = base.with_path(path + WIRES[wire].path, keep_query=True)
        return Endpoint(url, headers | self._headers, timeout=self.timeout, ca_bundle=self._ca_bundle)
