"""Every other provider, through litellm. Retries, prices and the reading of replies stay ours."""

import asyncio
import importlib.util
import os
import re
from typing import Any

import msgspec

from scrimmage.core.errors import RunStopped
from scrimmage.core.model import Reply, Request
from scrimmage.models.endpoint import is_keep_alive
from scrimmage.models.faults import Fault
from scrimmage.models.quirks import Quirk, known_quirks
from scrimmage.models.remote import RemoteModel
from scrimmage.models.wires.base import ShownText
from scrimmage.models.wires.openai_chat import OpenAIChatFormat
from scrimmage.util.errors import InputError
from scrimmage.util.extras import require
from scrimmage.util.secrets import environment_secrets, hide, secrets_in


class LiteLLMModel(RemoteModel):
    key_variable = "the variable that litellm reads for this provider"

    def __init__(self, model: str, *, base_url: str | None, api_key: str | None, **options: Any) -> None:
        require(f"litellm:{model}", "litellm", "litellm")
        provider, _, bare = model.partition("/")
        bare = re.sub(
            r"^(responses|chat_completions|converse|invoke|models)/", "", bare
        )  # A route, not part of the name.
        name, listed_as = f"litellm:{model}", (provider, bare) if bare else (None, model)
        super().__init__(name, listed_as=listed_as, quirks=known_quirks(name), **options)
        self._wire = OpenAIChatFormat(model, self.settings, f"litellm/{provider}")
        self._base_url, self._api_key = base_url, api_key

    def server(self) -> str:
        return f"{self.name} {self.address()}".strip()

    def address(self) -> str:
        provider = self._wire.model.partition("/")[0].upper()
        url = self._base_url or os.environ.get(f"{provider}_API_BASE") or os.environ.get(f"{provider}_BASE_URL") or ""
        return re.sub(r"(?<=//)[^/]*@|/*(\?.*)?$", "", url)

    async def check(self) -> None:
        missing = _litellm().validate_environment(self._wire.model, api_key=self._api_key, api_base=self._base_url)
        if missing["missing_keys"] and not (missing["keys_in_environment"] or self._base_url):
            raise InputError(f"{self.name} needs credentials. Set {' and '.join(missing['missing_keys'])}.")

    async def attempt(self, request: Request, quirks: frozenset[Quirk]) -> Reply:
        litellm = _litellm()
        stream = self.stream or request.watcher.on_text is not None
        arguments = msgspec.json.decode(msgspec.json.encode(self._wire.encode(request, quirks, stream=stream)))
        shown = ShownText(request.watcher)
        assembler = self._wire.assembler(shown.on_text)
        try:
            async with asyncio.timeout(self.timeout) as deadline:  # Keep-alives put off litellm's own for ever.
                response = await litellm.acompletion(
                    **arguments, api_base=self._base_url, api_key=self._api_key, timeout=self.timeout, max_retries=0
                )
                if stream:
                    async for chunk in response:
                        assembler.feed(event := chunk.model_dump(exclude_none=True))
                        if not (is_keep_alive(event) or deadline.expired()):
                            request.watcher.progressed()
                            deadline.reschedule(self.timeout and asyncio.get_running_loop().time() + self.timeout)
        except (Fault, RunStopped):
            raise
        except TimeoutError:
            raise Fault(0, f"the server sent no part of a reply for {self.timeout} s") from None
        except Exception as error:  # litellm raises its own types, its SDKs' and plain ones.
            headers = getattr(error, "litellm_response_headers", None) or {}
            fault = Fault.from_response(getattr(error, "status_code", 0), str(error).encode(errors="replace"), headers)
            hide(fault, [self._api_key, *environment_secrets(), *secrets_in([self._base_url, self.settings])])
            raise fault from None
        reply = self._wire.decode(assembler.body() if stream else response.model_dump(exclude_none=True), request)
        shown.complete(reply.text)
        return reply


def _litellm() -> Any:
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # Otherwise importing it fetches a price list.
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")  # And calling Claude, a list of headers.
    litellm: Any = importlib.import_module("litellm")
    litellm.suppress_debug_info = True  # It would print to standard output, which may be carrying JSON.
    return litellm
