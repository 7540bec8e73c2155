"""`/v1/chat/completions` and `/v1/models`."""

import secrets
import time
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
from scrimmage.serve.service import Question, Service


class _StreamOptions(msgspec.Struct):
    include_usage: bool | None = None


class _ChatBody(RequestBody, kw_only=True):
    messages: Annotated[list[ClientMessage], msgspec.Meta(min_length=1, max_length=MAX_MESSAGES)]
    stream_options: _StreamOptions | None = None
    n: Literal[1] | None = None


class OpenAIApi:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._model = {"id": service.team.name, "object": "model", "created": int(time.time()), "owned_by": "scrimmage"}

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/v1/models", self._models),
            web.get("/v1/models/{name:.+}", self._one_model),
            web.post("/v1/chat/completions", self._complete),
        ]

    async def _models(self, request: web.Request) -> web.Response:
        return as_json({"object": "list", "data": [self._model]})

    async def _one_model(self, request: web.Request) -> web.Response:
        if request.match_info["name"] != self._model["id"]:
            raise Refusal(404, "model_not_found", f"The only model here is {self._model['id']!r}.", "model")
        return as_json(self._model)

    async def _complete(self, request: web.Request) -> web.StreamResponse:
        self._service.admit()
        body = parsed(await body_of(request), _ChatBody)
        question = question_of(request, body, body.messages, "messages")
        head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": self._model["id"]}
        if body.stream:
            wants_usage = bool(body.stream_options and body.stream_options.include_usage)
            return await self._stream(Events(request), question, head, wants_usage)
        reply = await self._service.answer(question)
        message = {"role": "assistant", "content": reply.text, "refusal": None}
        choices = [{"index": 0, "message": message, "finish_reason": "stop", "logprobs": None}]
        usage = _usage(reply.result.usage)
        return as_json(head | {"object": "chat.completion", "choices": choices, "usage": usage} | our_field(reply))

    async def _stream(
        self, events: Events, question: Question, head: dict[str, Any], wants_usage: bool
    ) -> web.StreamResponse:
        head, opening = head | {"object": "chat.completion.chunk"}, {"role": "assistant"}

        async def write(text: str) -> None:
            await events.send(
                head | {"choices": [{"index": 0, "delta": opening | {"content": text}, "finish_reason": None}]}
            )
            opening.clear()

        try:
            async with events.kept_alive():
                reply = await self._service.answer(question, write)
        except Refusal as refusal:
            if not events.response.prepared:
                raise
            await events.send(error_of(refusal))
            return events.response
        await events.send(
            head | {"choices": [{"index": 0, "delta": opening, "finish_reason": "stop"}]} | our_field(reply)
        )
        if wants_usage:
            await events.send(head | {"choices": [], "usage": _usage(reply.result.usage)})
        await events.write(b"data: [DONE]")
        return events.response


def _usage(usage: Usage) -> dict[str, Any] | None:
    if usage.tokens is None:
        return None
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }
