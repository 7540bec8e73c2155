"""One turn of a foreign agent: what it does goes into our log, and our limits go to it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent import futures
from contextvars import ContextVar
from typing import Any, NoReturn, TypeVar

import pydantic_core
from msgspec.structs import replace

from scrimmage.agents.actions import INTERRUPTED
from scrimmage.core.addresses import address_of
from scrimmage.core.conversation import Seat
from scrimmage.core.errors import Halt, InputError, ProviderError
from scrimmage.core.events import Handoff, Message, ModelCall, ToolResult
from scrimmage.core.messages import ToolCall, encodable
from scrimmage.core.model import Watcher
from scrimmage.core.prompt import Prompt
from scrimmage.core.tools import MAX_RESULT_CHARACTERS
from scrimmage.core.usage import UNREPORTED, Usage
from scrimmage.models.policy import POLICY
from scrimmage.models.prices import Price, listed_price
from scrimmage.toolkit.foreign.outages import blame

Value = TypeVar("Value")

UNSEEN = Prompt()
CURRENT: ContextVar["Recorder"] = ContextVar("recorder")


def reported(input_tokens: int | None, output_tokens: int | None, cached_tokens: int | None = 0) -> Usage:
    """One call's usage. Libraries write zeros where the server said nothing, and no real call has no input."""
    if not input_tokens:
        return UNREPORTED
    return Usage(
        model_calls=1, input_tokens=input_tokens, output_tokens=output_tokens, cached_tokens=cached_tokens or 0
    )


class Recorder:
    """Its steps must run on the conversation's loop, so each is passed through `do` or `do_from_thread`.

    Libraries catch exceptions and carry on. So a halt is kept here, and the library sees only a cancellation.
    """

    def __init__(self, seat: Seat, name: str, price: Price | None) -> None:
        self.seat, self._name, self._price = seat, name, price
        self.outage: Halt | None = None
        """Why the latest model call failed, in case the library passes that off as an answer."""
        self.one_tool_at_a_time = asyncio.Lock()
        self._loop = asyncio.get_running_loop()
        self._halt: Exception | None = None
        self._is_over = False
        self._steps: set[asyncio.Task[Any]] = set()
        self._open_calls: dict[object, tuple[str, ToolCall]] = {}
        self._started = time.monotonic()
        self._prepaid = True

    async def run(self, work: Callable[[], Awaitable[Value]]) -> Value:
        async def in_context() -> Value:
            CURRENT.set(self)
            value = await work()
            await self._count_the_unseen()
            return value

        self.seat.conversation.meter.admit_call()  # The turn counts as a call, whether or not it reports one.
        self._task = asyncio.create_task(in_context())
        try:
            await asyncio.wait([self._task])
        finally:
            await self._wind_up()
        error = asyncio.CancelledError() if self._task.cancelled() else self._task.exception()
        if halt := self._halt or (error and blame(error, self._name)) or self.outage:
            raise halt from (None if halt is error or self._halt else error)
        return self._task.result()

    async def do(self, step: Coroutine[Any, Any, Value]) -> Value:
        """From any loop."""
        if asyncio.get_running_loop() is self._loop:
            return await self._guarded(step)
        return self.do_from_thread(step)  # That loop exists only to run this callback.

    def do_from_thread(self, step: Coroutine[Any, Any, Value]) -> Value:
        if not self._is_over:
            future = asyncio.run_coroutine_threadsafe(self._as_task(step), self._loop)
            while not (future.cancelled() or self._loop.is_closed()):
                if futures.wait([future], timeout=0.2).done and not future.cancelled():
                    return future.result()
        else:
            step.close()
        raise asyncio.CancelledError

    def inside(self, *names: str) -> Seat:
        """The seat of an agent within the foreign one."""
        address = self.seat.address
        for name in names:
            address = address_of(encodable(name), address)
        return replace(self.seat, address=address)

    def refund(self) -> None:
        """Give back the call that the turn was counted as, now that it makes calls of its own."""
        if self._prepaid:
            self._prepaid = False
            for budget in self.seat.conversation.meter.budgets:
                budget.model_calls -= 1

    async def model_starts(self) -> float:
        self.refund()
        self.seat.conversation.meter.admit_call()
        return time.monotonic()

    async def model_ended(self, seat: Seat, model: str, usage: Usage, started: float) -> None:
        model, seconds, self.outage = model or self._name, time.monotonic() - started, None
        try:
            if usage.cost is None and usage.tokens is not None and (price := await self._price_of(model)):
                usage = replace(usage, cost=price.cost_of(usage))
        finally:
            self._log_call(seat, model, usage, seconds)
        if seat.conversation.meter.limits_cost and usage.cost is None:
            if usage.tokens is not None:
                raise InputError(f"A cost limit needs the price of {model}. Give one: foreign_agent(..., price=...).")
            raise ProviderError("no_usage", f"{self._name} did not report its usage, so the cost limit cannot be kept.")

    async def made_already(self, seat: Seat, model: str, usage: Usage, seconds: float) -> None:
        """Calls that are only heard of afterwards. They count against the next one."""
        self.refund()
        for budget in seat.conversation.meter.budgets:
            budget.model_calls += usage.model_calls
        await self.model_ended(seat, model, usage, time.monotonic() - seconds)

    async def model_failed(self, error: BaseException, *, for_good: bool = False) -> None:
        verdict = blame(error, self._name)
        if for_good:
            raise verdict
        self.outage = verdict if isinstance(verdict, ProviderError) else None

    async def tool_starts(self, key: object, seat: Seat, name: str, arguments: object) -> None:
        call = seat.log.with_unique_id(ToolCall("", encodable(name), _text(arguments)))
        seat.log.append(Message(sender=seat.address, audience=(), text="", calls=(call,)))
        self._open_calls[key] = seat.address, call

    async def tool_ended(self, key: object, value: object, *, failed: bool = False, routing: bool = False) -> None:
        if key in self._open_calls:
            result = self._log_result(key, _text(value), failed, routing)
            if referee := self.seat.conversation.referee:
                referee(result)

    async def handed_off(self, seat: Seat, to: Seat) -> None:
        seat.log.append(Handoff(sender=seat.address, to=to.address))

    async def _as_task(self, step: Coroutine[Any, Any, Value]) -> Value:
        task = asyncio.current_task()
        assert task
        self._steps.add(task)
        task.add_done_callback(self._steps.discard)
        return await self._guarded(step)

    async def _guarded(self, step: Coroutine[Any, Any, Value]) -> Value:
        if self._is_over:
            step.close()
            raise asyncio.CancelledError
        try:
            return await step
        except (Halt, InputError) as halt:
            self._stop(halt)

    def _stop(self, halt: Exception) -> NoReturn:
        if not self._is_over:
            self._halt, self._is_over = halt, True
            self._task.cancel()
        raise asyncio.CancelledError

    async def _count_the_unseen(self) -> None:
        if self._prepaid:
            await self.do(self.made_already(self.seat, "", UNREPORTED, time.monotonic() - self._started))

    async def _wind_up(self) -> None:
        was_over, self._is_over = self._is_over, True
        for task in self._steps if was_over else (self._task, *self._steps):
            task.cancel()
        try:
            await asyncio.gather(self._task, *self._steps, return_exceptions=True)
        finally:
            for key in list(self._open_calls):
                self._log_result(key, INTERRUPTED, failed=True, routing=False)
            # It may have spent anything before it failed, and a turn with no call in the log would read as free.
            if self._prepaid:
                self._log_call(self.seat, self._name, UNREPORTED, time.monotonic() - self._started)

    async def _price_of(self, model: str) -> Price | None:
        prices = POLICY.get().prices
        given = self._price or next((prices[name] for name in prices if model in (name, name.partition(":")[2])), None)
        if given or model == self._name:
            return given
        with self.seat.conversation.meter.waiting():
            return await listed_price(None, model, Watcher())

    def _log_call(self, seat: Seat, model: str, usage: Usage, seconds: float) -> None:
        seat.conversation.meter.charge(usage, 0)
        seat.log.prompts[UNSEEN.digest] = UNSEEN
        seat.log.append(
            ModelCall(
                sender=seat.address,
                model=encodable(model),
                role=seat.role,
                usage=usage,
                seconds=round(seconds, 4),
                prompt=UNSEEN.digest,
                seen=len(seat.log.events),
            )
        )

    def _log_result(self, key: object, text: str, failed: bool, routing: bool) -> ToolResult:
        sender, call = self._open_calls.pop(key)
        return self.seat.log.append(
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
