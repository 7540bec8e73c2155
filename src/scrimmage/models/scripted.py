"""A model that says what it is told to, for tests."""

import json
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from scrimmage.core.messages import ToolCall
from scrimmage.core.model import Model, Reply, Request
from scrimmage.core.usage import Usage
from scrimmage.models.prices import Price, PriceLike
from scrimmage.util.errors import InputError


class ScriptedModel(Model):
    """A model for tests, which gives the replies that you wrote.

    A reply is text, a `ScriptedModel.call(...)`, a list of those, an exception to raise, or a function from the
    request to any of these. Tokens are counted as a quarter of the characters.
    An outage, such as a `ProviderError`, is retried at once with the next reply, and lasts if there is none.

    Args:
        script: The replies in order, or a function from each request to its reply.
        name: What logs and reports call it.
        price: Dollars per million input and output tokens. Without one, cost is unknown.
    """

    def __init__(
        self,
        script: Iterable[Any] | Callable[[Request], Any],
        *,
        name: str = "scripted",
        price: PriceLike | None = None,
    ) -> None:
        self.name = name
        self.requests: list[Request] = []
        """Each has `instructions`, `tool_names` and `messages`, which have `role`, `text` and `calls`."""
        self._respond = script if callable(script) else None
        self._script = deque(() if callable(script) else [script] if isinstance(script, str) else script)
        self._error: BaseException | None = None
        self._price = None if price is None else Price.of(price)

    @staticmethod
    def call(name: str, /, **arguments: Any) -> ToolCall:
        """A reply that calls the tool `name` with these arguments."""
        return ToolCall("", name, json.dumps(arguments))

    @property
    def unused(self) -> list[Any]:
        """The replies of the script that have not been given."""
        return list(self._script)

    async def is_priced(self) -> bool:
        return self._price is not None

    async def complete(self, request: Request) -> Reply:
        is_retry = bool(self.requests) and self.requests[-1] is request
        self.requests.append(request)
        if is_retry and self._error and not (self._respond or self._script):
            raise self._error  # A script that ends in an outage stays down.
        if not (self._respond or self._script):
            last = request.messages[-1].text[:200]
            raise InputError(f"The script has no reply for request {len(self.requests)}, which ends with {last!r}.")
        step = self._respond or self._script.popleft()
        step = step(request) if callable(step) else step
        step = await step if hasattr(step, "__await__") else step
        if isinstance(step, BaseException):
            self._error = step
            raise step
        if isinstance(step, Reply):
            return step
        text, calls, written = "", [], 0
        for part in step if isinstance(step, list | tuple) else [step]:
            if isinstance(part, str):
                text += part
            elif isinstance(part, ToolCall):
                calls.append(part)
                written += len(part.name) + len(part.arguments)
            else:
                raise InputError(
                    f"{step!r} is not a scripted reply. Use text, ScriptedModel.call(...) or a list of them."
                )
        if text and request.watcher.on_text:
            request.watcher.on_text(text)
        into, out = request.characters // 4 + 1, (written + len(text)) // 4 + 1
        usage = Usage(model_calls=1, input_tokens=into, output_tokens=out)
        usage = replace(usage, cost=self._price.cost_of(usage)) if self._price else usage
        return Reply(text=text, calls=tuple(calls), usage=usage)
