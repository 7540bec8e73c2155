"""The one place where a model is called, and so where usage is recorded and limits are held."""

import copy
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from msgspec.structs import replace

from scrimmage.agents.approvals.journal import JOURNAL, once
from scrimmage.core import finish
from scrimmage.core.conversation import TurnContext
from scrimmage.core.cost_cap import Account
from scrimmage.core.errors import ProviderError
from scrimmage.core.events import ModelCall, Purpose, Retry, TextDelta
from scrimmage.core.messages import ChatMessage, encodable
from scrimmage.core.model import Model, Reply, Request, Watcher
from scrimmage.core.prompt import Prompt, digest
from scrimmage.core.tools.tool import Tool
from scrimmage.core.usage import Usage
from scrimmage.models.custom import with_policy
from scrimmage.models.prices import Price, comparable
from scrimmage.util.errors import InputError

_UNUSABLE = {
    finish.REFUSED: "{} refused to answer. Reword the task or the instructions, or use another model.",
    finish.FILTERED: "The provider's filter stopped the reply of {}. Reword the task, or change the filter's settings.",
    finish.DISCARDED: "The provider said twice to discard the reply of {}. A simpler output type may help.",
}


async def call_model(
    model: Model,
    turn: TurnContext,
    prompt: Prompt,
    messages: list[ChatMessage],
    to_user: bool = False,
    *,
    purpose: Purpose = "turn",
    tools: Mapping[str, Tool] = {},
) -> Reply:
    """`to_user`: unless the reply calls tools, the user gets it as it is. `tools`: those that the prompt offers."""
    if JOURNAL.get():  # Comes back here with no journal.
        call = partial(call_model, model, turn, prompt, messages, to_user, purpose=purpose, tools=tools)
        return await once(turn, "a model's reply", call, Reply)
    reply = await _call_once(model, turn, Request(prompt, messages), to_user, purpose, tools)
    if reply.finish == finish.DISCARDED:
        turn.log.append(Retry(sender=turn.address, reason="the provider said to discard the reply", delay=0))
        reply = await _call_once(model, turn, Request(prompt, messages), to_user, purpose, tools)
    return _usable(reply, model)


def _usable(reply: Reply, model: Model) -> Reply:
    """What may be used of a reply, given why it stopped. The log keeps all of it."""
    if reply.finish == finish.CUT:  # Whoever gets these calls cannot run them.
        return replace(
            reply, calls=tuple(replace(c, arguments="") if c.parsed() is not None else c for c in reply.calls)
        )
    if reply.finish == finish.REFUSED and reply.text.strip():
        return replace(reply, calls=())
    if reply.finish in _UNUSABLE:
        raise ProviderError(finish.FLAGS[reply.finish], _UNUSABLE[reply.finish].format(model.name))
    return reply


def _settings(turn: TurnContext) -> Mapping[str, Any]:
    conversation = turn.conversation
    settings = conversation.simulator_settings if turn.role in ("user", "judge") else conversation.settings
    if "seed" not in conversation.settings:
        return settings
    # One seed for all would make the trials, and agents who are asked the same, copies of each other.
    mixed = digest(f"{conversation.settings['seed']} {conversation.trial} {turn.address}")
    return {**settings, "seed": int(mixed, 16) % 2**31}


async def _call_once(
    model: Model, turn: TurnContext, request: Request, to_user: bool, purpose: Purpose, tools: Mapping[str, Tool]
) -> Reply:
    conversation = turn.conversation
    meter, model = conversation.meter, with_policy(model)
    if meter.limits_cost and not await model.is_priced():
        raise InputError(
            f"A cost limit needs the price of {model.name}. "
            "Give one with get_model(..., price=...), or set `price` on a model of your own."
        )
    meter.admit_call()
    request.settings, request.trial = _settings(turn), conversation.trial
    request.watcher = recorder = CallRecorder(model, turn, request, to_user, purpose, tools)
    if conversation.episode_cache:
        recorder.price = await model.current_price(recorder)
    meter.count_calls(+1)
    reserved = None
    try:
        reserved = await recorder.reserve(meter.account) if meter.account else None
        reply = await model.complete(request)
    except ProviderError:
        recorder.refund_time()
        raise
    finally:
        meter.count_calls(-1)
        if meter.account and reserved is not None:
            meter.account.release(reserved)
    recorder.record(reply)
    if meter.limits_cost and reply.usage.cost is None:
        raise ProviderError("no_usage", f"{model.name} did not report its usage, so the cost limit cannot be kept.")
    return reply


class CallRecorder(Watcher):
    """Logs one call. A model that stands in for the real one learns from it whose call it is, and what for."""

    def __init__(
        self,
        model: Model,
        turn: TurnContext,
        request: Request,
        to_user: bool,
        purpose: Purpose,
        tools: Mapping[str, Tool],
    ) -> None:
        self.turn, self.purpose, self.tools = turn, purpose, tools
        self._model, self._prompt, self._characters = model, request.prompt, request.characters
        self._settings = dict(request.settings)
        conversation = turn.conversation
        self._seen = len(conversation.log.events)
        # Not the request itself: it is about to hold this recorder, and the cycle would keep the whole log alive.
        self._request = copy.copy(request) if conversation.episode_cache else None
        self.price: Price | None = None
        self._started = time.monotonic()
        self._attempt_started = conversation.meter.clock()
        if listener := conversation.log.listener:
            self.on_text = lambda text: listener(TextDelta(sender=turn.address, text=text, to_user=to_user))

    async def reserve(self, account: Account) -> float:
        price = (self.price.input / 1e6, self.price.output / 1e6) if self.price else None
        reserved = await account.reserve(self._model.name, self._characters, price, self.waiting)
        self._started = time.monotonic()
        return reserved

    def waiting(self) -> AbstractContextManager[None]:
        return self.turn.conversation.meter.waiting()

    def progressed(self) -> None:
        self.turn.conversation.meter.check_time()

    def retrying(self, reason: str, delay: float) -> None:
        self.refund_time()
        self.turn.log.append(Retry(sender=self.turn.address, reason=reason, delay=round(delay, 3)))

    def refund_time(self) -> None:
        self.turn.conversation.meter.refund_time(self._attempt_started)

    def discarded(self, usage: Usage) -> None:
        self.record(Reply(usage=usage, finish=finish.DISCARDED))

    def record(self, reply: Reply) -> None:
        turn, prompt, now = self.turn, self._prompt, time.monotonic()
        conversation, usage = turn.conversation, reply.usage
        if cache := conversation.episode_cache:
            outside = cache.outside_reads((self._model.name, prompt.digest), usage, self._started, self._request)
            usage = comparable(usage, outside, self.price, cache)
        conversation.meter.charge(usage, self._characters)
        if (account := conversation.meter.account) and not reply.replayed:
            account.pay(self._model.name, reply.usage)
        conversation.log.prompts[prompt.digest] = prompt
        conversation.log.append(
            ModelCall(
                sender=turn.address,
                model=self._model.name,
                role=turn.role,
                usage=usage,
                billed=None if usage is reply.usage else reply.usage.cost,
                seconds=round(now - self._started, 4),
                prompt=prompt.digest,
                seen=self._seen,
                tools_since=turn.tools_since,
                characters=self._characters,
                finish=reply.finish,
                replayed=reply.replayed,
                reply=reply if reply.text.isascii() else replace(reply, text=encodable(reply.text)),
                purpose=self.purpose,
                settings=self._settings,
            )
        )
        self._started = now
