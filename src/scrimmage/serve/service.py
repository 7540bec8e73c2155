"""Answering one request, whatever its protocol: find its conversation, run the team, and keep the result."""

import asyncio
import logging
import re
import secrets
import time
from collections import OrderedDict
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Sequence
from contextlib import aclosing, nullcontext, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

import msgspec
from msgspec.structs import replace

from scrimmage.agents.approvals.approval import pending
from scrimmage.agents.chat.chat import Chat, Result, RunError
from scrimmage.agents.chat.history import earlier_message
from scrimmage.agents.chat.saved import Saved
from scrimmage.core.addresses import address_of
from scrimmage.core.events import Event, Message
from scrimmage.core.limits import Limits
from scrimmage.core.messages import Image
from scrimmage.core.prompt import digest
from scrimmage.report.formatting import printable
from scrimmage.serve.caller_context import ServedRequest, caller_context
from scrimmage.serve.conversation_store import WARM_CHATS, Bookmark, ConversationStore
from scrimmage.serve.history import HistoryTurn, Refusal, marks
from scrimmage.serve.run_text import Relay, answer_of, decision_in
from scrimmage.serve.setup import Setup
from scrimmage.util.errors import ScrimmageError

MAX_NAME_LENGTH = 200
MAX_EVENTS = 20_000

LOGGER = logging.getLogger("scrimmage.serve")
Write = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class Question:
    caller: str
    """Nothing is shared between callers."""
    turns: Sequence[HistoryTurn]
    """They alternate, and the last is the user's."""
    name: str = ""
    approve: Sequence[str] | None = None
    """The calls to approve, instead of a yes or no for all."""
    about: Collection[str] | None = None
    """The calls that a yes or no is meant for, where the history does not show that."""
    request: ServedRequest = field(default_factory=ServedRequest)
    previous: str = ""
    """The id of the reply that the turns follow."""
    id: str = ""
    """By which a later question may follow this one's reply."""


@dataclass(frozen=True)
class ServedReply:
    text: str
    result: Result
    episode: str


class Service:
    def __init__(self, setup: Setup, conversations: ConversationStore, limits: Limits, concurrency: int) -> None:
        self.team, self.conversations = setup.team, conversations
        self._setup, self._limits, self._concurrency = setup, limits, concurrency
        self._warm: OrderedDict[str, Chat] = OrderedDict()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.busy: set[asyncio.Task[Any]] = set()
        self.is_draining = False

    def admit(self, task: asyncio.Task[Any] | None = None) -> None:
        """Count the task, by default the current one, as a request under way until it ends."""
        if task is None:
            if self.is_draining:
                raise Refusal(503, "shutting_down", "The server is shutting down. Try again.")
            if len(self.busy) >= self._concurrency:
                raise Refusal(429, "rate_limit_exceeded", "The server has all the requests it can take. Try again.")
        if task := task or asyncio.current_task():
            self.busy.add(task)
            task.add_done_callback(self.busy.discard)

    async def drain(self, seconds: float) -> None:
        """Take no more requests, and cancel those that are not answered in time."""
        self.is_draining = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.busy:
                    await asyncio.wait(self.busy)
        for task in self.busy:
            task.cancel()
        await asyncio.gather(*self.busy, return_exceptions=True)

    async def close(self) -> None:
        while self._warm:
            await self._warm.popitem()[1].aclose()

    async def answer(self, question: Question, write: Write | None = None) -> ServedReply:
        """`write` gets the answer in pieces."""
        if len(question.name) > MAX_NAME_LENGTH or not question.name.isprintable():
            raise Refusal(400, "invalid_conversation", f"A conversation's id has up to {MAX_NAME_LENGTH} characters.")
        async with caller_context(self._setup.context, question.request) as state:
            whose = [self.team.name, question.caller, question.name, *question.request.identity()]
            scope = digest(msgspec.json.encode(whose))
            async with self._locks.setdefault(scope, asyncio.Lock()) if question.name else nullcontext():
                reply, rest = await self._answer(question, scope, state, write)
        if write:
            for piece in rest:
                await write(piece)
        return reply

    async def _answer(
        self, question: Question, scope: str, state: object, write: Write | None
    ) -> tuple[ServedReply, list[str]]:
        """The reply, and the pieces of it that have yet to be written."""
        origin, chat = await self._open(question, scope)
        relay, names, started = Relay(), [scope] if question.name else [], time.monotonic()
        try:
            with chat.using(state):
                result = await self._run(chat, question, relay, write)
            rest = relay.rest(answer_of(result))
            if not (question.name or question.previous):
                names.append([*marks(scope, [*question.turns, HistoryTurn(False, relay.sent)])][-1])
            names += [_reply_name(scope, question.id)] if question.id else []
        finally:  # A turn that failed is on record too, and a named conversation remembers what it did.
            keeping = asyncio.create_task(self._keep(origin, chat, time.monotonic() - started, names))
            try:
                bookmark = await asyncio.shield(keeping)
            except asyncio.CancelledError:
                await keeping
                raise
        return ServedReply(relay.sent, result, bookmark.episode), rest

    async def _open(self, question: Question, scope: str) -> tuple[Bookmark, Chat]:
        """A chat that no other request holds, at the latest point that is known of this history."""
        history, name = question.turns[:-1], question.name
        previous = "" if name else question.previous
        names = [scope] if name else [_reply_name(scope, previous)] if previous else [*marks(scope, history)][::-2]
        if found := await self.conversations.find(names):
            index, origin, saved = found
            unseen = history if previous else history[len(history) - 2 * index :]
        elif previous:
            problem = "This caller has no response with that id. Send the whole conversation instead."
            raise Refusal(400, "previous_response_not_found", problem, "previous_response_id")
        else:
            label = f"{re.sub(r'[^A-Za-z0-9_.-]+', '-', name)[:60]}-{scope[:10]}" if name else secrets.token_hex(8)
            origin, saved, unseen = Bookmark(episode=label), Saved(team=self.team.name, members=[], events=[]), history
        if len(saved.events) > MAX_EVENTS:
            raise Refusal(
                400, "context_length_exceeded", f"This conversation has over {MAX_EVENTS:,} events. Start another."
            )
        if question.approve is not None and (unseen or not set(question.approve) <= _waiting(saved)):
            raise Refusal(400, "invalid_approval", "approve names a call that is not waiting for approval.", "approve")
        chat = None if unseen else self._warm.pop(origin.version, None)
        return origin, chat or self._setup.chat(replace(saved, events=[*saved.events, *map(self._said, unseen)]))

    def _said(self, turn: HistoryTurn) -> Message:
        return earlier_message(address_of(self.team.name), turn.text, map(Image, turn.images), by_user=turn.by_user)

    async def _run(self, chat: Chat, question: Question, relay: Relay, write: Write | None) -> Result:
        _, text, images = question.turns[-1]
        decision = decision_in(text) if question.approve is None else question.approve
        waiting = {approval.id for approval in chat.approvals}
        resumes = decision is not None and waiting and (question.about is None or waiting == set(question.about))
        try:
            if write is None:
                if resumes:
                    return await chat.resume(decision or False, limits=self._limits)
                return await chat.send(text, images=images, limits=self._limits)
            events: AsyncGenerator[Event] = (
                chat.resume_stream(decision or False, limits=self._limits)
                if resumes
                else chat.stream(text, images=images, limits=self._limits)
            )
            async with aclosing(events), aclosing(relay.follow(events)) as followed:
                async for pieces in followed:
                    for piece in pieces:
                        await write(piece)
        except ConnectionResetError:
            raise
        except Exception as error:
            raise _refusal(error) from None
        assert chat.result, "a stream that ends without raising has a result"
        return chat.result

    async def _keep(self, origin: Bookmark, chat: Chat, seconds: float, names: Sequence[str]) -> Bookmark:
        saved = chat.snapshot()
        for loss in chat.lost:
            _warn_once(loss)
        bookmark = await self.conversations.keep(origin, saved, seconds, names) if saved.events else origin
        if names and saved.events:
            self._warm[bookmark.version] = chat
        else:
            await chat.aclose()
        if len(self._warm) > WARM_CHATS:
            await self._warm.popitem(last=False)[1].aclose()
        return bookmark


def _reply_name(scope: str, id: str) -> str:
    return digest(f"{scope} {id}")


@lru_cache(maxsize=256)
def _warn_once(loss: str) -> None:
    LOGGER.warning("A conversation was not fully restored. %s", printable(loss))


def _waiting(saved: Saved) -> set[str]:
    return {approval.id for approval in pending(saved.events)}


def _refusal(error: Exception) -> Refusal:
    """What went wrong inside is for the operator. The caller learns its kind."""
    LOGGER.error("%s", printable(str(error)), exc_info=None if isinstance(error, ScrimmageError) else error)
    if not isinstance(error, RunError):
        return Refusal(500, "server_error", "The team failed. The server's log says why.")
    status, reason = error.result.status, error.result.reason
    if reason == "context_overflow":
        return Refusal(400, "context_length_exceeded", "This conversation is too long for the team's model.")
    if reason == "input_guard":
        return Refusal(400, reason, "The team does not take this message.")
    if status == "provider_error":
        return Refusal(502, status, f"The team's model did not answer ({reason}).")
    return Refusal(500, status, f"The team gave no answer ({reason}).")
