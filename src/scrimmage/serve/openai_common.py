"""What OpenAI's two formats share: a client's messages, errors, and our own field in a reply."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal, TypeVar

import msgspec
from aiohttp import web

from scrimmage.serve.caller_context import ServedRequest
from scrimmage.serve.history import HistoryTurn, Refusal, merged, picture
from scrimmage.serve.http_io import as_json, caller_of
from scrimmage.serve.service import Question, ServedReply

CONVERSATION_HEADER = "X-Conversation-Id"
MAX_MESSAGES = 10_000
UNREAD = "[An attachment that could not be read]"
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
Body = TypeVar("Body")


class _Url(msgspec.Struct):
    url: str


class _Part(msgspec.Struct):
    type: str
    text: str = ""
    image_url: _Url | str | None = None


class ClientMessage(msgspec.Struct):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[_Part] | None = None


class RequestBody(msgspec.Struct, kw_only=True):
    """Other fields, such as temperature and tools, are the team's own business, and are ignored."""

    stream: bool | None = None
    tool_choice: Literal["auto", "none"] | None = None
    user: str | None = None
    safety_identifier: str | None = None
    approve: list[str] | None = None


def parsed(content: bytes, kind: type[Body]) -> Body:
    try:
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise Refusal(400, "invalid_request", f"The request cannot be used: {error!s:.300}.") from None


def question_of(
    request: web.Request,
    body: RequestBody,
    messages: Sequence[ClientMessage],
    field: str,
    *,
    name: str = "",
    previous: str = "",
    id: str = "",
) -> Question:
    """`field` is where the body has the messages. The keywords are those of `Question`."""
    spoken = [message for message in messages if message.role in ("user", "assistant")]
    turns = merged([_turn(message, field, is_last=message is spoken[-1]) for message in spoken])
    if not (turns and turns[-1].by_user):
        raise Refusal(400, "invalid_request", f"{field} must end with one from the user that is not empty.", field)
    user = body.safety_identifier or body.user or ""
    return Question(
        repr([caller_of(request), user]),
        turns,
        name or request.headers.get(CONVERSATION_HEADER, ""),
        body.approve,
        request=ServedRequest(request.headers.items(), user),
        previous=previous,
        id=id,
    )


def _turn(message: ClientMessage, field: str, *, is_last: bool) -> HistoryTurn:
    """Clients resend a message that was refused, so what cannot be read stops only the request that brings it."""
    texts, images = [], []
    for part in message.content if isinstance(message.content, list) else [_Part("text", message.content or "")]:
        try:
            if part.type in ("text", "input_text", "output_text", "refusal"):
                texts.append(part.text)
            elif part.type in ("image_url", "input_image"):
                images.append(picture(part.image_url.url if isinstance(part.image_url, _Url) else part.image_url or ""))
            else:
                problem = (
                    f"The team reads text and images, not a part of type {part.type!r:.40}. Send its text instead."
                )
                raise Refusal(400, "invalid_request", problem)
        except Refusal as refusal:
            if is_last:
                raise Refusal(refusal.status, refusal.code, str(refusal), field) from None
            texts.append(UNREAD)
    return HistoryTurn(message.role == "user", "\n".join(filter(None, texts)), tuple(images))


def refused(refusal: Refusal) -> web.Response:
    # OpenAI's clients repeat a request that got a 5xx, and the team's tools would run again.
    retry = {"Retry-After": "1"} if refusal.status in (429, 503) else {"X-Should-Retry": "false"}
    challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}
    return as_json(error_of(refusal), refusal.status, retry | challenge)


def error_of(refusal: Refusal) -> dict[str, Any]:
    kind = _ERROR_TYPES.get(refusal.status, "server_error" if refusal.status >= 500 else "invalid_request_error")
    return {"error": {"message": str(refusal), "type": kind, "param": refusal.param, "code": refusal.code}}


def our_field(reply: ServedReply) -> dict[str, Any]:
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
