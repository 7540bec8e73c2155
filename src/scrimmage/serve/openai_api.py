"""`/v1/chat/completions` and `/v1/models`."""

import secrets
import time
from dataclasses import asdict
from typing import Annotated, Any, Literal

import msgspec
from aiohttp import web

from scrimmage.core.usage import Usage
from scrimmage.serve.history import HistoryTurn, Refusal, merged, picture
from scrimmage.serve.http_io import Events, as_json, body_of, caller_of
from scrimmage.serve.service import Question, ServedReply, Service

CONVERSATION_HEADER = "X-Conversation-Id"
MAX_MESSAGES = 10_000
_ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error"}


class _Url(msgspec.Struct):
    url: str


class _Part(msgspec.Struct):
    type: Literal["text", "refusal", "image_url"]
    text: str = ""
    image_url: _Url | str = ""


class _ClientMessage(msgspec.Struct):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[_Part] | None = None


class _StreamOptions(msgspec.Struct):
    include_usage: bool | None = None


class _Body(msgspec.Struct):
    """Other fields, such as temperature and tools, are the team's own business, and are ignored."""

    messages: Annotated[list[_ClientMessage], msgspec.Meta(min_length=1, max_length=MAX_MESSAGES)]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    n: Literal[1] | None = None
    tool_choice: Literal["auto", "none"] | None = None
    user: str | None = None
    safety_identifier: str | None = None
    approve: list[str] | None = None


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
        body = _parsed(await body_of(request))
        caller = repr([caller_of(request), body.safety_identifier or body.user or ""])
        question = Question(caller, _turns(body), request.headers.get(CONVERSATION_HEADER, ""), body.approve)
        head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": self._model["id"]}
        if body.stream:
            wants_usage = bool(body.stream_options and body.stream_options.include_usage)
            return await self._stream(Events(request), question, head, wants_usage)
        reply = await self._service.answer(question)
        message = {"role": "assistant", "content": reply.text, "refusal": None}
        choices = [{"index": 0, "message": message, "finish_reason": "stop", "logprobs": None}]
        usage = _usage(reply.result.usage)
        return as_json(head | {"object": "chat.completion", "choices": choices, "usage": usage} | _ours(reply))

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
            await events.send(_error(refusal))
            return events.response
        await events.send(head | {"choices": [{"index": 0, "delta": opening, "finish_reason": "stop"}]} | _ours(reply))
        if wants_usage:
            await events.send(head | {"choices": [], "usage": _usage(reply.result.usage)})
        await events.write(b"data: [DONE]")
        return events.response


def refused(refusal: Refusal) -> web.Response:
    # OpenAI's clients repeat a request that got a 5xx, and the team's tools would run again.
    retry = {"Retry-After": "1"} if refusal.status in (429, 503) else {"X-Should-Retry": "false"}
    challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}
    return as_json(_error(refusal), refusal.status, retry | challenge)


def _error(refusal: Refusal) -> dict[str, Any]:
    kind = _ERROR_TYPES.get(refusal.status, "server_error" if refusal.status >= 500 else "invalid_request_error")
    return {"error": {"message": str(refusal), "type": kind, "param": refusal.param, "code": refusal.code}}


def _parsed(content: bytes) -> _Body:
    try:
        return msgspec.json.decode(content, type=_Body)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise Refusal(400, "invalid_request", f"The request cannot be used: {error!s:.300}.") from None


def _turns(body: _Body) -> list[HistoryTurn]:
    turns = merged([_turn(message) for message in body.messages if message.role in ("user", "assistant")])
    if not (turns and turns[-1].by_user):
        raise Refusal(400, "invalid_request", "messages must end with one from the user that is not empty.", "messages")
    return turns


def _turn(message: _ClientMessage) -> HistoryTurn:
    parts = message.content if isinstance(message.content, list) else [_Part("text", message.content or "")]
    urls = (part.image_url for part in parts if part.type == "image_url")
    images = tuple(picture(url if isinstance(url, str) else url.url) for url in urls)
    return HistoryTurn(message.role == "user", "\n".join(part.text for part in parts if part.text), images)


def _usage(usage: Usage) -> dict[str, Any] | None:
    if usage.tokens is None:
        return None
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def _ours(reply: ServedReply) -> dict[str, Any]:
    result = reply.result
    approvals = [asdict(approval) for approval in result.approvals]
    return {
        "scrimmage": {
            "conversation": reply.episode,
            "status": result.status,
            "cost": result.usage.cost,
            "approvals": approvals,
        }
    }
