"""Prices, retries and blame for a model that only has `complete`, such as a user's own."""

import asyncio
from itertools import count

from msgspec.structs import replace

from scrimmage.core.errors import ACCESS_REASONS, ProviderError
from scrimmage.core.messages import ToolCall, encodable
from scrimmage.core.model import Model, Reply, Request
from scrimmage.models.faults import Fault
from scrimmage.models.outages import blame
from scrimmage.models.quirks import Quirk
from scrimmage.models.remote import RemoteModel
from scrimmage.models.scripted import ScriptedModel
from scrimmage.util.errors import InputError


def with_policy(model: Model) -> RemoteModel:
    """The model, priced and retried as its own settings and the sweep's say."""
    return model if isinstance(model, RemoteModel) else CustomModel(model)


class CustomModel(RemoteModel):
    """Its replies are never cached, since nothing would show that its code had changed."""

    def __init__(self, model: Model) -> None:
        super().__init__(model.name, price=model.price, retries=model.retries)
        self._model = model

    def server(self) -> str:
        return self.name

    async def is_priced(self) -> bool:
        return await super().is_priced() or await self._model.is_priced()

    async def complete(self, request: Request) -> Reply:
        watcher, failures = request.watcher, count(1)
        while True:
            try:
                reply = await self.attempt(request, self.quirks)
                return replace(reply, usage=await self._priced(reply.usage, watcher))
            except ProviderError as error:
                if not error.retry or error.reason in ACCESS_REASONS:
                    raise
                try:
                    delay = self._delay(Fault(0, ""), next(failures))
                except ProviderError:
                    raise ProviderError(error.reason, str(error), retry=False) from error.__cause__
                delay = 0 if isinstance(self._model, ScriptedModel) else delay
                watcher.retrying(encodable(str(error)), delay)
            with watcher.waiting():
                await asyncio.sleep(delay)

    async def attempt(self, request: Request, quirks: frozenset[Quirk]) -> Reply:
        try:
            pending = self._model.complete(request)
            if not hasattr(pending, "__await__"):
                raise InputError(f"The complete of {self.name} must be async. Write `async def complete`.")
            return self._checked(await pending)
        except TimeoutError as error:
            raise ProviderError("no_reply", f"{self.name} gave no reply in time.") from error
        except Exception as error:
            verdict = blame(error, self.name)
            if verdict is error or getattr(verdict, "reason", "") == "crash":
                raise
            raise verdict from None

    def _checked(self, reply: object) -> Reply:
        """A mistake here would otherwise surface as a crash, and count against the team."""
        if isinstance(reply, Reply) and isinstance(reply.text, str) and _are_calls(reply.calls):
            usage = replace(reply.usage, model_calls=1)
            return replace(reply, text=encodable(reply.text), calls=tuple(reply.calls), usage=usage)
        raise InputError(
            f"{self.name} returned {reply!r:.200}. Return Reply(text=..., calls=(...)), where the text is a string "
            "and each call is a ToolCall(id, name, arguments) of three strings, the arguments as JSON."
        )


def _are_calls(calls: object) -> bool:
    return isinstance(calls, (tuple, list)) and all(map(_is_call, calls))


def _is_call(call: object) -> bool:
    return isinstance(call, ToolCall) and all(isinstance(part, str) for part in (call.id, call.name, call.arguments))
