"""The two kinds that keep no state of their own: a function, and an OpenAI-compatible endpoint."""

import inspect
import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from scrimmage.agents.call_model import call_model
from scrimmage.core.conversation import Context
from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Model
from scrimmage.core.prompt import Prompt
from scrimmage.core.tools.signatures import Signature
from scrimmage.core.tools.tool import call_function
from scrimmage.core.usage import Usage
from scrimmage.toolkit.foreign.member import as_dicts
from scrimmage.toolkit.foreign.recorder import ForeignTurnRecorder
from scrimmage.util.errors import InputError
from scrimmage.util.event_loop import on_a_lasting_loop


class FunctionPeer:
    def __init__(self, function: Callable[..., Any]) -> None:
        name = str(getattr(function, "__name__", type(function).__name__))
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise InputError(f"{name} yields, so it cannot be an agent. Join the pieces, and return the whole answer.")
        self._function, self._contexts = function, Signature(function, name).context
        signature = inspect.signature(function)
        self._named = [each for each in ("messages", "report_usage") if each in signature.parameters]
        others = (p for p in signature.parameters.values() if p.name not in (*self._named, *self._contexts))
        needed = [parameter for parameter in others if parameter.kind is not parameter.VAR_KEYWORD]
        takes_text = needed and (needed[0].default is needed[0].empty or "messages" not in self._named)
        self._text = needed[0] if takes_text else None
        if any(p.default is p.empty for p in needed[1:]) or not (self._text or "messages" in self._named):
            raise InputError(
                f"{name}{signature} cannot be an agent. It must take the latest message's text, or `messages`, "
                "and may take `report_usage` and a Context."
            )

    async def __call__(
        self, history: list[ChatMessage], memory: None, recorder: ForeignTurnRecorder
    ) -> tuple[object, None]:
        calls: list[tuple[str, Usage, float]] = []
        turn, started = recorder.turn, time.monotonic()

        def report_usage(
            input_tokens: int,
            output_tokens: int,
            *,
            model: str = "",
            cost: float | None = None,
            cached_tokens: int = 0,
            cache_write_tokens: int = 0,
        ) -> None:
            counts = (input_tokens, output_tokens)
            if not all(type(count) is int and count >= 0 for count in counts) or not 0 <= (cost or 0) < float("inf"):
                raise InputError(f"report_usage takes two whole numbers and a cost of 0 or more, not {counts}, {cost}.")
            parts = (cached_tokens, cache_write_tokens)
            if not all(type(count) is int and count >= 0 for count in parts) or sum(parts) > input_tokens:
                raise InputError(
                    f"report_usage takes cache counts that are part of the {input_tokens} input tokens, not {parts}."
                )
            usage = Usage(
                model_calls=1,
                input_tokens=input_tokens,
                output_tokens=output_tokens,
                cached_tokens=cached_tokens,
                cache_write_tokens=cache_write_tokens,
            )
            calls.append((str(model), replace(usage, cost=None if cost is None else float(cost)), time.monotonic()))

        offered = {"messages": as_dicts(history), "report_usage": report_usage}
        named = {name: offered[name] for name in self._named} | dict.fromkeys(self._contexts, Context.of(turn))
        positional = [history[-1].text] if self._text else []
        if self._text and self._text.kind in (self._text.POSITIONAL_OR_KEYWORD, self._text.KEYWORD_ONLY):
            named[self._text.name] = positional.pop()
        work = call_function(self._function, *positional, **named)
        try:  # What a Context holds may belong to the conversation's loop.
            return await (work if self._contexts else on_a_lasting_loop(work)), None
        finally:
            for model, usage, ended in calls[:]:
                recorder.made_already(turn, model, usage, ended - started)
                started = ended


class EndpointPeer:
    def __init__(self, model: Model) -> None:
        self._model = model

    async def __call__(
        self, history: list[ChatMessage], memory: None, recorder: ForeignTurnRecorder
    ) -> tuple[object, None]:
        recorder.refund()
        return (await call_model(self._model, recorder.turn, Prompt(), history)).text, None
