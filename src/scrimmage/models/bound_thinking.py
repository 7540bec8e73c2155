"""Thinking that is signed over all that came before it, and so can go back only while that stays the same."""

import dataclasses
import hashlib

import msgspec
from msgspec.structs import replace

from scrimmage.core.messages import ChatMessage
from scrimmage.core.model import Reply, Request
from scrimmage.models.quirks import Quirk

_CHANGE_THE_PREFIX = (Quirk.NO_RESPONSE_FORMAT, Quirk.NO_SYSTEM_ROLE, Quirk.SHORT_CALL_IDS, Quirk.NO_USER_AFTER_TOOL)


def without_stale_thinking(request: Request, quirks: frozenset[Quirk]) -> tuple[Request, str]:
    """The request less the thinking that was done after another prefix, and the digest of its own prefix."""
    if Quirk.BINDS_THINKING not in quirks:
        return request, ""
    prompt = request.prompt
    # A request with no tools of its own declares those that its history calls.
    declared = [] if prompt.tools else sorted({call.name for message in request.messages for call in message.calls})
    prefix = hashlib.sha256(msgspec.json.encode([prompt.digest, declared, [q in quirks for q in _CHANGE_THE_PREFIX]]))
    messages: list[ChatMessage] = []
    for message in request.messages:
        is_stale = message.private and message.private.prefix != prefix.hexdigest()[:24]
        messages.append(replace(message, private=None) if is_stale else message)
        prefix.update(msgspec.json.encode(messages[-1], order="deterministic"))
    return dataclasses.replace(request, messages=messages), prefix.hexdigest()[:24]


def bound_to(prefix: str, reply: Reply) -> Reply:
    return replace(reply, private=replace(reply.private, prefix=prefix)) if prefix and reply.private else reply
