"""What a wire format must do, and what the formats share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from scrimmage.core.messages import ChatMessage, ToolCall
from scrimmage.core.model import Reply, Request
from scrimmage.core.prompt import Prompt, digest
from scrimmage.models.faults import Fault
from scrimmage.models.quirks import Quirk

if TYPE_CHECKING:
    from scrimmage.models.endpoint import Endpoint

Json = dict[str, Any]
OnText = Callable[[str], None] | None
MISSHAPEN = (AttributeError, TypeError, ValueError, LookupError)

_PORTABLE = re.compile(r"[A-Za-z0-9_-]{1,40}").fullmatch
_SHORT = re.compile(r"[A-Za-z0-9]{9}").fullmatch
_LEGAL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}").fullmatch


class Assembler(ABC):
    """Puts a stream's events together into the body that the server would have sent without streaming."""

    @abstractmethod
    def feed(self, event: Json) -> None: ...

    @abstractmethod
    def body(self) -> Json: ...


@dataclass
class Wire(ABC):
    model: str
    settings: Mapping[str, Any]
    origin: str

    @abstractmethod
    def encode(self, request: Request, quirks: frozenset[Quirk], *, stream: bool) -> Json: ...

    @abstractmethod
    def decode(self, body: Json, request: Request) -> Reply: ...

    @abstractmethod
    def assembler(self, on_text: OnText) -> Assembler: ...

    def settings_for(self, request: Request, quirks: frozenset[Quirk]) -> Json:
        """A suite's temperature gives way to a server that takes none. The user's own never does."""
        suggested = {
            k: v for k, v in request.settings.items() if k != "temperature" or Quirk.NO_TEMPERATURE not in quirks
        }
        return {key: value for key, value in (suggested | dict(self.settings)).items() if value is not None}


async def exchange(
    endpoint: "Endpoint", wire: Wire, request: Request, quirks: frozenset[Quirk], *, stream: bool
) -> Reply:
    body = msgspec.json.encode(wire.encode(request, quirks, stream=stream))
    assembler = wire.assembler(request.watcher.on_text)
    try:
        whole = await endpoint.post(body, assembler.feed)
        reply = wire.decode(assembler.body() if whole is None else whole, request)
    except MISSHAPEN as error:
        raise Fault(0, f"the reply has an unexpected shape ({type(error).__name__}: {error})") from None
    if whole is not None and reply.text and request.watcher.on_text:
        request.watcher.on_text(reply.text)
    return reply


class CallIds(dict[str, str]):
    """Stored call ids, and what this server is sent in their place. The same history always maps the same way."""

    def __init__(self, origin: str, *, short: bool = False) -> None:
        self._origin, self._short = origin, short
        self._used: set[str] = set()

    def add(self, call: ToolCall, message: ChatMessage) -> str:
        sent = call.id
        fits = _SHORT(sent) if self._short else message.origin == self._origin or _PORTABLE(sent)
        while not fits or sent in self._used:
            sent, fits = digest(sent)[:9], True
        self._used.add(sent)
        self[call.id] = sent
        return sent


def sendable_name(call: ToolCall) -> str:
    """A model may call a name that the same server then refuses to see in the history."""
    return call.name if _LEGAL_NAME(call.name) else re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"


def sendable_arguments(call: ToolCall) -> str:
    """Servers parse the history's arguments, and fail on what their own model wrote. The result says what it was."""
    try:
        _JSON_OBJECT.decode(call.arguments)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return "{}"
    return call.arguments


class _AnyObject(msgspec.Struct):
    pass


_JSON_OBJECT = msgspec.json.Decoder(_AnyObject)


def instructions_with_schema(prompt: Prompt) -> str:
    """For servers that cannot hold the model to the output schema. The answer is validated either way."""
    schema = msgspec.json.encode(prompt.output_schema).decode()
    return f"{prompt.instructions}\n\nGive your final answer as JSON alone, fitting this schema: {schema}".strip()


def count(value: object) -> int | None:
    """A number of tokens, however the server wrote it."""
    if isinstance(value, str) and value.isdecimal():
        return int(value)
    return int(value) if isinstance(value, int | float) and 0 <= value < 1e12 else None
