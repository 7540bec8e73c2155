"""The one place where a model is called, and so where usage is recorded and limits are held."""

import time
from contextlib import AbstractContextManager
from functools import partial

from scrimmage.agents.journal import LANE, once
from scrimmage.core.conversation import Seat
from scrimmage.core.errors import InputError, ProviderError
from scrimmage.core.events import ModelCall, Retry, TextDelta
from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Model, Reply, Request, Watcher
from scrimmage.core.prompt import Prompt
from scrimmage.core.usage import Usage


async def ask(model: Model, seat: Seat, prompt: Prompt, messages: list[ChatMessage], to_user: bool = False) -> Reply:
    """`to_user`: unless the reply calls tools, the user gets it as it is."""
    if LANE.get():  # Comes back here with no lane.
        return await once(seat, "a model's reply", partial(ask, model, seat, prompt, messages, to_user), Reply)
    conversation = seat.conversation
    meter = conversation.meter
    if meter.limits_cost and not await model.is_priced():
        raise InputError(f"A cost limit needs the price of {model.name}. Give one with get_model(..., price=...).")
    meter.admit_call()
    settings = {} if seat.role in ("user", "judge") else conversation.settings
    request = Request(prompt, messages, settings, conversation.trial)
    request.watcher = recorder = Recorder(model, seat, prompt, request.characters, to_user)
    meter.count_calls(+1)
    try:
        reply = await model.complete(request)
    finally:
        meter.count_calls(-1)
    recorder.record(reply)
    if meter.limits_cost and reply.usage.cost is None:
        raise ProviderError("no_usage", f"{model.name} did not report its usage, so the cost limit cannot be kept.")
    return reply


class Recorder(Watcher):
    def __init__(self, model: Model, seat: Seat, prompt: Prompt, characters: int, to_user: bool) -> None:
        self._model, self.seat, self._prompt, self._characters = model, seat, prompt, characters
        self._seen = len(seat.log.events)
        self._started = time.monotonic()
        if listener := seat.log.listener:
            self.on_text = lambda text: listener(TextDelta(sender=seat.address, text=text, to_user=to_user))

    def waiting(self) -> AbstractContextManager[None]:
        return self.seat.conversation.meter.waiting()

    def retrying(self, reason: str, delay: float) -> None:
        self.seat.log.append(Retry(sender=self.seat.address, reason=reason, delay=round(delay, 3)))

    def discarded(self, usage: Usage) -> None:
        self.record(Reply(usage=usage, finish="discarded"))

    def record(self, reply: Reply) -> None:
        seat, prompt, now = self.seat, self._prompt, time.monotonic()
        seat.conversation.meter.charge(reply.usage, self._characters)
        seat.log.prompts[prompt.digest] = prompt
        seat.log.append(
            ModelCall(
                sender=seat.address,
                model=self._model.name,
                role=seat.role,
                usage=reply.usage,
                seconds=round(now - self._started, 4),
                prompt=prompt.digest,
                seen=self._seen,
                tools_since=seat.tools_since,
                characters=self._characters,
                finish=reply.finish,
                replayed=reply.replayed,
            )
        )
        self._started = now
