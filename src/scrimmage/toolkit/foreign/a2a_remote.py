"""An agent that is reached by A2A."""

import asyncio
import base64
import json
import uuid
from collections.abc import Iterable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Any

import httpx
from a2a.client import A2ACardResolver, Client, ClientConfig, create_client
from a2a.helpers.proto_helpers import get_data_parts
from a2a.types import AgentCard, CancelTaskRequest, GetTaskRequest, Message, Part, Role, SendMessageRequest, TaskState
from a2a.utils.errors import A2AError
from yarl import URL

from scrimmage.core.errors import AgentError, ProviderError
from scrimmage.core.messages import ChatMessage, Image
from scrimmage.models.outages import blame
from scrimmage.toolkit.foreign.member import as_one_text
from scrimmage.toolkit.foreign.recorder import ForeignTurnRecorder
from scrimmage.util.errors import InputError
from scrimmage.util.secrets import hide, secrets_in
from scrimmage.util.tls import tls_context

FIRST_PAUSE, LONGEST_PAUSE = 0.05, 1.0
CANCEL_SECONDS = 2
UNDER_WAY = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
ASKING = TaskState.TASK_STATE_INPUT_REQUIRED

Memory = tuple[str, str]
"""The context's id, and that of a task which waits for the user."""


class A2APeer:
    def __init__(self, url: str, *, headers: Mapping[str, str] | None = None, timeout: float = 600) -> None:
        try:
            self._url = URL(url)
            self._origin = self._url.origin()
        except ValueError:
            raise InputError("An A2A agent's URL looks like http://host:port.") from None
        self._headers, self._timeout = dict(headers or {}), timeout
        self._card: AgentCard | None = None

    async def __call__(
        self, history: list[ChatMessage], memory: Memory | None, recorder: ForeignTurnRecorder
    ) -> tuple[object, Memory]:
        parts = [Part(text=history[-1].text if memory else as_one_text(history)), *map(_part, history[-1].images)]
        context, task = memory or ("", "")
        message = Message(message_id=str(uuid.uuid4()), role=Role.ROLE_USER, parts=parts)
        message.context_id, message.task_id = context, task
        work = _Work(context)
        try:
            async with httpx.AsyncClient(headers=self._headers, timeout=self._timeout, verify=tls_context()) as http:
                await work.follow(await self._client(http, is_new_task=not task), message)
            return work.answer(f"The A2A agent at {self._origin}"), (work.context, work.task * (work.state == ASKING))
        except (A2AError, ValueError, ProviderError, AgentError) as error:
            stop = blame(error, f"the A2A agent at {self._origin}")
            if getattr(stop, "reason", "") == "crash":  # The protocol broke down, which says nothing of the agent.
                stop = ProviderError("bad_reply", f"The A2A agent at {self._origin} could not be used. ({error})")
            hide(stop, [*secrets_in(str(self._url)), *self._headers.values()])
            raise stop from None

    async def _client(self, http: httpx.AsyncClient, is_new_task: bool) -> Client:
        if self._card is None:
            base = str(self._url).partition("/.well-known/")[0]
            card = await A2ACardResolver(http, base).get_agent_card()
            elsewhere = {URL(each.url).host for each in card.supported_interfaces} - {self._url.host}
            if self._headers and elsewhere:
                raise InputError(f"The card at {self._origin} would send your headers to {elsewhere.pop()}. Give that.")
            self._card = card
        # Without a stream, only polling tells us a new task's id in time to cancel it.
        polling = is_new_task and not self._card.capabilities.streaming
        config = ClientConfig(httpx_client=http, polling=polling, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"])
        return await create_client(self._card, config)


@dataclass
class _Work:
    context: str
    task: str = ""
    state: int = TaskState.TASK_STATE_COMPLETED
    said: str = ""
    artifacts: dict[str, str] = field(default_factory=dict)
    _earlier: dict[str, str] = field(default_factory=dict)

    async def follow(self, client: Client, message: Message) -> None:
        try:
            if message.task_id:  # A task that goes on still holds what it delivered before.
                self._read("task", await client.get_task(GetTaskRequest(id=message.task_id)))
                self._earlier, self.said = dict(self.artifacts), ""
            updates: Any = client.send_message(SendMessageRequest(message=message))
            async with aclosing(updates):
                async for update in updates:
                    kind = update.WhichOneof("payload")
                    self._read(kind, getattr(update, kind))
            pause = FIRST_PAUSE
            while self.state in UNDER_WAY:
                await asyncio.sleep(pause := min(pause * 1.5, LONGEST_PAUSE))
                self._read("task", await client.get_task(GetTaskRequest(id=self.task)))
        except asyncio.CancelledError:
            if self.task:
                with suppress(A2AError, TimeoutError):
                    await asyncio.wait_for(client.cancel_task(CancelTaskRequest(id=self.task)), CANCEL_SECONDS)
            raise

    def answer(self, who: str) -> str:
        delivered = [text for key, text in self.artifacts.items() if self._earlier.get(key) != text]
        if self.state == ASKING:
            return "\n\n".join(dict.fromkeys(filter(None, [*delivered, self.said])))
        if self.state == TaskState.TASK_STATE_COMPLETED:
            return "\n\n".join(delivered) or self.said
        if self.state == TaskState.TASK_STATE_REJECTED:
            raise AgentError("task_rejected", f"{who} rejected the task. {self.said}".strip())
        # A2A does not say whose fault a failure is, and an outage must not become a zero.
        ending = TaskState.Name(self.state).removeprefix("TASK_STATE_").lower()
        raise ProviderError(f"task_{ending}", f"{who} ended its task as {ending}. {self.said}".strip())

    def _read(self, kind: str, update: Any) -> None:
        self.context = update.context_id or self.context
        self.task = update.id if kind == "task" else update.task_id
        if kind == "message":
            self.state, self.said = TaskState.TASK_STATE_COMPLETED, _text(update.parts)
        elif kind == "artifact_update":
            key = update.artifact.artifact_id
            self.artifacts[key] = self.artifacts.get(key, "") * update.append + _text(update.artifact.parts)
        else:
            self.state, self.said = update.status.state, _text(update.status.message.parts)
            self.artifacts |= {each.artifact_id: _text(each.parts) for each in getattr(update, "artifacts", ())}


def _text(parts: Iterable[Part]) -> str:
    """Text parts run together, since a streamed answer arrives as many."""
    return "".join(part.text if part.HasField("text") else f"\n{_other(part)}\n" for part in parts)


def _other(part: Part) -> str:
    if part.HasField("data"):
        return json.dumps(get_data_parts([part])[0], ensure_ascii=False)
    return part.url or f"[{part.filename or part.media_type or 'file'}, {len(part.raw):,} bytes, not shown]"


def _part(image: Image) -> Part:
    head, is_inline, data = image.url.removeprefix("data:").partition(";base64,")
    return Part(raw=base64.b64decode(data), media_type=head) if is_inline else Part(url=image.url)
