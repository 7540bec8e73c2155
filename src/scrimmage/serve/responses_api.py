"""`/v1/responses`."""

import secrets
import time
from collections.abc import Sequence
from itertools import count
from typing import Annotated, Any, Literal

import msgspec
from aiohttp import web

from scrimmage.core.usage import Usage
from scrimmage.serve.history import Refusal
from scrimmage.serve.http_io import Events, as_json, body_of
from scrimmage.serve.openai_common import (
    MAX_MESSAGES,
    ClientMessage,
    RequestBody,
    error_of,
    our_field,
    parsed,
    question_of,
)
from scrimmage.serve.service import Question, ServedReply, Service

Json = dict[str, Any]


class _InputItem(msgspec.Struct):
    """Only messages are read. The calls and reasoning of a client's other agents are not the team's."""

    type: str | None = None
    id: str | None = None
    role: Literal["system", "developer", "user", "assistant"] | None = None
    content: msgspec.Raw = msgspec.Raw(b"null")

    @property
    def is_reference(self) -> bool:
        return self.type == "item_reference" or not (self.type or self.role)


class _ConversationId(msgspec.Struct):
    id: str


class _ResponsesBody(RequestBody, kw_only=True):
    input: str | Annotated[list[_InputItem], msgspec.Meta(max_length=MAX_MESSAGES)]
    previous_response_id: str | None = None
    conversation: str | _ConversationId | None = None
    background: Literal[False] | None = None
    metadata: dict[str, str] | None = None


class ResponsesApi:
    def __init__(self, service: Service) -> None:
        self._service = service

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/v1/responses", self._respond)]

    async def _respond(self, request: web.Request) -> web.StreamResponse:
        self._service.admit()
        body = parsed(await body_of(request), _ResponsesBody)
        response = _Response(self._service.team.name, body)
        messages, previous = _conversation(body)
        name = body.conversation.id if isinstance(body.conversation, _ConversationId) else body.conversation
        question = question_of(request, body, messages, "input", name=name or "", previous=previous, id=response.id)
        if body.stream:
            return await _ResponseStream(Events(request), response).answer(self._service, question)
        return as_json(response.completed(await self._service.answer(question)))


def _conversation(body: _ResponsesBody) -> tuple[Sequence[ClientMessage], str]:
    """The messages, and the id of the response that they follow. A reference to its message names a response too."""
    if body.previous_response_id and body.conversation:
        raise Refusal(400, "invalid_request", "Send previous_response_id or conversation, not both.", "conversation")
    messages: list[ClientMessage] = []
    previous = body.previous_response_id or ""
    if isinstance(body.input, str):
        return [ClientMessage("user", body.input)], previous
    for item in body.input:
        if item.is_reference:
            messages, previous = [], f"resp_{(item.id or '').removeprefix('msg_')}"
        elif item.role:
            messages.append(parsed(msgspec.json.encode({"role": item.role, "content": item.content}), ClientMessage))
    return messages, previous


class _Response:
    """The objects that describe one response, whose only output is a message."""

    def __init__(self, model: str, body: _ResponsesBody) -> None:
        name = secrets.token_hex(16)
        self.id, self.message_id = f"resp_{name}", f"msg_{name}"
        self.begun: Json = {
            "id": self.id,
            "object": "response",
            "created_at": int(time.time()),
            "model": model,
            "status": "in_progress",
            "output": [],
            "error": None,
            "incomplete_details": None,
            "metadata": body.metadata or {},
            "previous_response_id": body.previous_response_id,
            "parallel_tool_calls": False,
            "tool_choice": body.tool_choice or "auto",
            "tools": [],
            "usage": None,
        }

    def message(self, status: str, *parts: Json) -> Json:
        return {"id": self.message_id, "type": "message", "role": "assistant", "status": status, "content": parts}

    def completed(self, reply: ServedReply) -> Json:
        output = [self.message("completed", _text_part(reply.text))]
        ending = {"status": "completed", "output": output, "usage": _usage(reply.result.usage)}
        return self.begun | ending | our_field(reply)


class _ResponseStream:
    def __init__(self, events: Events, response: _Response) -> None:
        self._events, self._response, self._numbers, self._has_begun = events, response, count(), False
        self._place = {"item_id": response.message_id, "output_index": 0, "content_index": 0}

    async def answer(self, service: Service, question: Question) -> web.StreamResponse:
        try:
            async with self._events.kept_alive():
                reply = await service.answer(question, self._write)
        except Refusal as refusal:
            if not self._events.response.prepared:
                raise
            # OpenAI's client raises only for a nested `error`, and the event's own type has the flat fields.
            fields = {"code": refusal.code, "message": str(refusal), "param": refusal.param}
            await self._send("error", **fields, **error_of(refusal))
        else:
            await self._end(reply)
        return self._events.response

    async def _write(self, text: str) -> None:
        await self._begin()
        await self._send("response.output_text.delta", **self._place, delta=text, logprobs=[])

    async def _begin(self) -> None:
        if not self._has_begun:
            self._has_begun, response = True, self._response
            await self._send("response.created", response=response.begun)
            await self._send("response.in_progress", response=response.begun)
            await self._send("response.output_item.added", output_index=0, item=response.message("in_progress"))
            await self._send("response.content_part.added", **self._place, part=_text_part(""))

    async def _end(self, reply: ServedReply) -> None:
        await self._begin()
        completed = self._response.completed(reply)
        await self._send("response.output_text.done", **self._place, text=reply.text, logprobs=[])
        await self._send("response.content_part.done", **self._place, part=_text_part(reply.text))
        await self._send("response.output_item.done", output_index=0, item=completed["output"][0])
        await self._send("response.completed", response=completed)

    async def _send(self, kind: str, **fields: Any) -> None:
        await self._events.send({"type": kind, "sequence_number": next(self._numbers), **fields}, name=kind)


def _text_part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


def _usage(usage: Usage) -> Json | None:
    if usage.tokens is None:
        return None
    return {
        "input_tokens": usage.input_tokens,
        "input_tokens_details": {"cached_tokens": usage.cached_tokens, "cache_write_tokens": usage.cache_write_tokens},
        "output_tokens": usage.output_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},  # Required. The reply holds no reasoning item.
        "total_tokens": usage.tokens,
    }
