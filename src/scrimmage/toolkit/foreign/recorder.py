"""One turn of a foreign agent: what it does goes into our log, and our limits go to it."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Iterator
from concurrent import futures
from contextlib import asynccontextmanager, closing, contextmanager, nullcontext
from contextvars import ContextVar
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import pydantic_core
from msgspec.structs import replace

from scrimmage.agents.actions import INTERRUPTED
from scrimmage.core.addresses import address_of
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ProviderError, RunStopped
from scrimmage.core.events import Handoff, Message, ModelCall, ToolResult
from scrimmage.core.messages import ChatMessage, ToolCall, encodable
from scrimmage.core.model import Request
from scrimmage.core.prompt import Prompt
from scrimmage.core.tools.results import MAX_RESULT_CHARACTERS
from scrimmage.core.usage import UNREPORTED, Usage
from scrimmage.models.outages import blame
from scrimmage.models.policy import POLICY
from scrimmage.models.prices import Price, comparable, price_now
from scrimmage.util.errors import InputError

Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")

UNSEEN = Prompt()
CURRENT: ContextVar["ForeignTurnRecorder"] = ContextVar("recorder")


def reported(
    input_tokens: int | None, output_tokens: int | None, cached: int | None = 0, cache_writes: int | None = 0
) -> Usage:
    """One call's usage. Libraries write zeros where the server said nothing, and no real call has no input."""
    if not input_tokens:
        return UNREPORTED
    return Usage(
        model_calls=1,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cached_tokens=cached or 0,
        cache_write_tokens=cache_writes or 0,
    )


class ForeignCall(NamedTuple):
    """A model call that the library has begun."""

    started: float
    clock: float
    """The meter's reading at the start."""
    request: Request | None
    """Enough of it to tell which earlier call it extends."""


def _hook(
    method: Callable[Concatenate["ForeignTurnRecorder", Arguments], Value],
) -> Callable[Concatenate["ForeignTurnRecorder", Arguments], Value]:
    """Lets a library call the method from any thread. It runs on the conversation's."""

    @wraps(method)
    def hook(self: "ForeignTurnRecorder", /, *positional: Arguments.args, **named: Arguments.kwargs) -> Value:
        async def step() -> Value:
            return method(self, *positional, **named)

        if threading.get_ident() != self._thread:
            return self.do_from_thread(step())
        with self._guard():
            return method(self, *positional, **named)

    return hook


class ForeignTurnRecorder:
    """Libraries catch exceptions and carry on. So a stop is kept here, and the library sees only a cancellation."""

    def __init__(self, turn: TurnContext, name: str, price: Price | None) -> None:
        self.turn, self._name, self._price, self._prices = turn, name, price, POLICY.get().prices
        self._tool_lock = asyncio.Lock()
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()
        self._stop: Exception | None = None
        self._outage: RunStopped | None = None
        """Why the latest model call failed, in case the library passes that off as an answer."""
        self._is_over = False
        self._steps: set[asyncio.Task[Any]] = set()
        self._open_calls: dict[object, tuple[str, ToolCall]] = {}
        self._model_calls: list[ForeignCall] = []
        self._started = time.monotonic()
        self._prepaid = True
        """The turn counts as one call of unknown size, until it reports calls of its own."""

    async def run(self, work: Callable[[], Awaitable[Value]]) -> Value:
        async def in_context() -> Value:
            CURRENT.set(self)
            value = await work()
            if self._prepaid:
                self.made_already(self.turn, "", UNREPORTED, time.monotonic() - self._started)
            return value

        self.turn.conversation.meter.admit_call()
        self._task = asyncio.create_task(in_context())
        try:
            await asyncio.wait([self._task])
        finally:
            await self._wind_up()
        error = asyncio.CancelledError() if self._task.cancelled() else self._task.exception()
        if stop := self._stop or (error and blame(error, self._name)) or self._outage:
            raise stop from (None if stop is error or self._stop else error)
        return self._task.result()

    async def do(self, step: Coroutine[Any, Any, Value]) -> Value:
        """Run our own code for the library, from any loop."""
        if threading.get_ident() == self._thread:
            return await self._guarded(step)
        return await asyncio.wrap_future(self._submit(step))

    def do_from_thread(self, step: Coroutine[Any, Any, Value]) -> Value:
        if threading.get_ident() == self._thread:
            step.close()
            raise InputError("An async node cannot wait for our models and tools with invoke. Use await and ainvoke.")
        future = self._submit(step)
        while not (future.cancelled() or self._loop.is_closed()):
            if futures.wait([future], timeout=0.2).done and not future.cancelled():
                return future.result()
        raise asyncio.CancelledError

    @asynccontextmanager
    async def refereed(self) -> AsyncIterator[None]:
        """Under a referee tools run one by one, and none starts once it has ended the episode."""
        async with self._tool_lock if self.turn.conversation.after_tool_call else nullcontext():
            with self._guard():
                yield

    def inside(self, *names: str) -> TurnContext:
        """The turn of an agent within the foreign one."""
        address = self.turn.address
        for name in names:
            address = address_of(encodable(name), address)
        return replace(self.turn, address=address)

    @_hook
    def refund(self) -> None:
        if self._prepaid:
            self._prepaid = False
            for budget in self.turn.conversation.meter.budgets:
                budget.model_calls -= 1

    @_hook
    def model_starts(self, messages: Iterable[object]) -> ForeignCall:
        self.refund()
        conversation, request = self.turn.conversation, None
        conversation.meter.admit_call()
        if conversation.episode_cache:
            request = Request(UNSEEN, [ChatMessage("user", str(message)) for message in messages])
        conversation.meter.count_calls(+1)
        self._model_calls.append(call := ForeignCall(time.monotonic(), conversation.meter.clock(), request))
        return call

    @_hook
    def model_ended(self, turn: TurnContext, model: str, usage: Usage, call: ForeignCall) -> None:
        self._close(call)
        self._record(turn, model, usage, time.monotonic() - call.started, call)

    def _close(self, call: ForeignCall, *, failed: bool = False) -> None:
        if call in self._model_calls:
            self._model_calls.remove(call)
            meter = self.turn.conversation.meter
            if failed:
                meter.refund_time(call.clock)
            meter.count_calls(-1)

    def _record(self, turn: TurnContext, model: str, usage: Usage, seconds: float, call: ForeignCall | None) -> None:
        self._outage = None
        needs_price = usage.tokens is not None and (usage.cost is None or usage.cached_tokens)
        price = self._price_of(model) if needs_price else None
        billed = usage = replace(usage, cost=price.cost_of(usage)) if price and usage.cost is None else usage
        if cache := turn.conversation.episode_cache:
            started, request = (call.started, call.request) if call else (time.monotonic(), None)
            key = turn.address, model, request is None
            usage = comparable(usage, cache.outside_reads(key, usage, started, request), price, cache)
        self._log_call(turn, model or self._name, usage, seconds, None if usage is billed else billed.cost)
        if turn.conversation.meter.limits_cost and usage.cost is None:
            if usage.tokens is not None:
                raise InputError(f"A cost limit needs the price of {self._name}'s model. Give foreign_agent a price=.")
            raise ProviderError("no_usage", f"{self._name} did not report its usage, so the cost limit cannot be kept.")

    @_hook
    def made_already(self, turn: TurnContext, model: str, usage: Usage, seconds: float) -> None:
        """Calls that are only heard of afterwards. They count against the next one."""
        self.refund()
        for budget in turn.conversation.meter.budgets:
            budget.model_calls += usage.model_calls
        self._record(turn, model, usage, seconds, None)

    @_hook
    def model_failed(self, error: BaseException, call: ForeignCall, *, for_good: bool = False) -> None:
        self._close(call, failed=True)
        verdict = blame(error, self._name)
        if for_good:
            raise verdict
        self._outage = verdict if isinstance(verdict, ProviderError) else None

    @_hook
    def tool_starts(self, key: object, turn: TurnContext, name: str, arguments: object) -> None:
        call = turn.log.with_unique_id(ToolCall("", encodable(name), _text(arguments)))
        turn.log.append(Message(sender=turn.address, audience=(), text="", calls=(call,)))
        self._open_calls[key] = turn.address, call

    @_hook
    def tool_ended(self, key: object, value: object, *, failed: bool = False, routing: bool = False) -> None:
        if key in self._open_calls:
            result = self._log_result(key, _text(value), failed, routing)
            if referee := self.turn.conversation.after_tool_call:
                referee(result)

    @_hook
    def handed_off(self, turn: TurnContext, to: TurnContext) -> None:
        turn.log.append(Handoff(sender=turn.address, to=to.address))

    @contextmanager
    def _guard(self) -> Iterator[None]:
        if self._is_over:
            raise asyncio.CancelledError
        try:
            yield
        except (RunStopped, InputError) as stop:
            if not self._is_over:
                self._stop, self._is_over = stop, True
                self._task.cancel()
            raise asyncio.CancelledError from None

    async def _guarded(self, step: Coroutine[Any, Any, Value]) -> Value:
        with closing(step), self._guard():
            return await step

    def _submit(self, step: Coroutine[Any, Any, Value]) -> futures.Future[Value]:
        async def tracked() -> Value:
            task = asyncio.current_task()
            assert task
            self._steps.add(task)
            task.add_done_callback(self._steps.discard)
            return await self._guarded(step)

        if self._is_over:
            step.close()
            raise asyncio.CancelledError
        return asyncio.run_coroutine_threadsafe(tracked(), self._loop)

    async def _wind_up(self) -> None:
        was_over, self._is_over = self._is_over, True
        for task in self._steps if was_over else (self._task, *self._steps):
            task.cancel()
        try:
            await asyncio.gather(self._task, *self._steps, return_exceptions=True)
        finally:
            for call in self._model_calls[:]:
                self._close(call, failed=True)
            for key in list(self._open_calls):
                self._log_result(key, INTERRUPTED, failed=True, routing=False)
            if self._prepaid:  # It may have spent anything before it failed, and must not read as free.
                self._log_call(self.turn, self._name, UNREPORTED, time.monotonic() - self._started)

    def _price_of(self, model: str) -> Price | None:
        given = (price for name, price in self._prices.items() if model in (name, name.partition(":")[2]))
        price = self._price or next(given, None)
        # A hook cannot await, so a model's first look-up of the day holds up the loop.
        if price or not model:
            return price
        provider, _, bare = model.removeprefix("litellm/").partition("/")  # As litellm writes a model's name.
        return price_now(None, model) or (price_now(provider, bare) if bare else None)

    def _log_call(
        self, turn: TurnContext, model: str, usage: Usage, seconds: float, billed: float | None = None
    ) -> None:
        turn.conversation.meter.charge(usage, 0)
        turn.log.prompts[UNSEEN.digest] = UNSEEN
        turn.log.append(
            ModelCall(
                sender=turn.address,
                model=encodable(model),
                role=turn.role,
                usage=usage,
                billed=billed,
                seconds=round(seconds, 4),
                prompt=UNSEEN.digest,
                seen=len(turn.log.events),
            )
        )

    def _log_result(self, key: object, text: str, failed: bool, routing: bool) -> ToolResult:
        sender, call = self._open_calls.pop(key)
        return self.turn.log.append(
            ToolResult(
                sender=sender, audience=(), call_id=call.id, tool=call.name, text=text, failed=failed, routing=routing
            )
        )


def _text(value: object) -> str:
    """For the log alone, so no value is refused."""
    try:
        text = str(value) if isinstance(value, str) else pydantic_core.to_json(value, fallback=str).decode()
    except pydantic_core.PydanticSerializationError:
        text = repr(value)
    return encodable(text[:MAX_RESULT_CHARACTERS])
