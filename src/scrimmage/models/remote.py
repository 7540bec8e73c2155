"""A model behind a server that may fail: retries, rate limits and prices."""

import asyncio
import random
from abc import abstractmethod
from typing import Any

import msgspec
from msgspec.structs import replace

from scrimmage.core.errors import AccessRefused, AgentError, ProviderError
from scrimmage.core.model import Model, Reply, Request, Watcher
from scrimmage.core.usage import Usage
from scrimmage.models.bound_thinking import bound_to, without_stale_thinking
from scrimmage.models.faults import Fault
from scrimmage.models.policy import POLICY
from scrimmage.models.prices import Price, PriceLike, listed_price
from scrimmage.models.quirks import Quirk, revealed_by
from scrimmage.models.throttle import throttle_for
from scrimmage.util.errors import InputError
from scrimmage.util.secrets import redacted

FIRST_DELAY = 0.25
LONGEST_DELAY = 8.0
LONGEST_RETRY_AFTER = 300.0
RATE_LIMIT_WEIGHT = 0.25
"""A 429 uses up only this much of one retry, as waiting is known to cure it."""


class RemoteModel(Model):
    key_variable = "the API key"

    def __init__(
        self,
        name: str,
        *,
        listed_as: tuple[str | None, str] | None = None,
        quirks: tuple[Quirk, ...] = (),
        stream: bool = False,
        price: PriceLike | None = None,
        retries: int = 7,
        timeout: float = 600,
        **settings: Any,
    ) -> None:
        if not (isinstance(retries, int) and retries >= 0):
            raise InputError(f"The retries of {name} cannot be {retries!r}. Give a whole number of 0 or more.")
        if not (timeout is None or (isinstance(timeout, int | float) and timeout > 0)):
            raise InputError(f"The timeout of {name} cannot be {timeout!r}. Give a number of seconds above 0.")
        self.name = name
        self.stream, self.retries, self.timeout, self.settings = stream, retries, timeout, settings
        self.quirks = frozenset(quirks)
        self.price = None if price is None else Price.of(price)
        self._listed_as = listed_as
        try:
            self._settings_json = msgspec.json.encode(redacted(settings), order="sorted").decode() if settings else ""
        except TypeError as error:
            raise InputError(f"A setting of {name} cannot be sent as JSON: {error}.") from None

    @abstractmethod
    async def attempt(self, request: Request, quirks: frozenset[Quirk]) -> Reply:
        """Send the request once. Raises `Fault`."""

    @abstractmethod
    def server(self) -> str:
        """What shares this model's rate limit."""

    def address(self) -> str:
        """Where its requests go, if the user can choose that. Never holds a key."""
        return ""

    def identity(self) -> str:
        return f"{self.name} {self._settings_json}" if self.settings else self.name

    async def is_priced(self) -> bool:
        return await self.current_price(Watcher()) is not None

    async def complete(self, request: Request) -> Reply:
        try:
            server = self.server()
        except InputError as error:
            raise AccessRefused("not_configured", str(error)) from None
        cache = POLICY.get().cache
        if cache is None:
            return await self._with_retries(request, server)
        key = cache.key(f"{server} {self.identity()}", request)
        reply = cache.get(key)
        if reply is None:
            return cache.put(key, await self._with_retries(request, server))
        if reply.text and request.watcher.on_text:
            request.watcher.on_text(reply.text)
        return replace(reply, usage=await self._priced(reply.usage, request.watcher))

    async def _with_retries(self, request: Request, server: str) -> Reply:
        watcher, failures = request.watcher, 0.0
        throttle = throttle_for(server, self.concurrency)
        while True:
            entered = await throttle.enter(watcher)
            quirks = self.quirks
            try:
                sendable, prefix = without_stale_thinking(request, quirks)
                reply = bound_to(prefix, await self.attempt(sendable, quirks))
                throttle.succeeded()
                break
            except Fault as caught:
                fault = caught
                if fault.status == 429 and (fault.retry_after or 0) <= LONGEST_RETRY_AFTER:
                    throttle.rate_limited(entered, fault.retry_after or 0)
            finally:
                throttle.leave()
            if fault.usage and fault.usage.tokens:
                watcher.discarded(await self._priced(fault.usage, watcher))
            if self._adapt(fault, quirks):
                watcher.retrying(str(fault), 0)
                continue
            failures += RATE_LIMIT_WEIGHT if fault.status == 429 else 1
            delay = self._delay(fault, failures)
            watcher.retrying(str(fault), delay)
            with watcher.waiting():
                await asyncio.sleep(delay)
        return replace(reply, usage=await self._priced(reply.usage, watcher), dropped=self._dropped(request, quirks))

    def _dropped(self, request: Request, quirks: frozenset[Quirk]) -> tuple[str, ...]:
        if (chosen := request.settings.get("user_temperature")) is None:
            return ()
        sent = self.settings.get("temperature", None if Quirk.NO_TEMPERATURE in quirks else chosen)
        return () if chosen == sent else ("temperature",)

    def _adapt(self, fault: Fault, used: frozenset[Quirk]) -> bool:
        """Learn from a refusal. True when the request would now be written differently."""
        verdict = fault.verdict(self.name, self.key_variable)
        if fault.is_refusal and type(verdict) is ProviderError and (learned := revealed_by(str(fault)) - used):
            self.quirks |= learned
            return True
        if verdict:
            raise verdict from None
        return False

    def _delay(self, fault: Fault, failures: float) -> float:
        reason = "rate_limited" if fault.status == 429 else "server_error" if fault.status else "no_reply"
        retries = POLICY.get().retries
        if failures > (self.retries if retries is None else retries):
            if "tool_use_failed" in str(fault):
                raise AgentError("malformed_call", f"{self.name} keeps writing calls that cannot be read. ({fault})")
            raise ProviderError(reason, f"{self.name} failed, and retrying did not help. ({fault})", retry=False)
        if (asked := fault.retry_after or 0) > LONGEST_RETRY_AFTER:
            raise ProviderError(
                reason, f"{self.name} asks for a wait of {asked:.0f} s. Try again then. ({fault})", retry=False
            )
        backoff: float = min(LONGEST_DELAY, FIRST_DELAY * 2 ** min(failures - 1, 20))
        return asked + backoff * random.uniform(0.5, 1)

    def _given_price(self) -> Price | None:
        return POLICY.get().prices.get(self.name, self.price)

    async def current_price(self, watcher: Watcher) -> Price | None:
        return self._given_price() or (await listed_price(*self._listed_as, watcher) if self._listed_as else None)

    async def _priced(self, usage: Usage, watcher: Watcher) -> Usage:
        if usage.cost is not None and not self._given_price():  # The provider said what it charged, or the cache has.
            return usage
        price = await self.current_price(watcher)
        return replace(usage, cost=price.cost_of(usage)) if price else usage
