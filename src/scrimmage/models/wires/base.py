"""What a wire format must do, and what the formats share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from scrimmage.core.messages import ChatMessage, ToolCall
from scrimmage.core.model import Reply, Request, Watcher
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
        """The run's settings, under the model's own. The run's seed is left to formats that take one."""
        if not (request.settings or self.settings):
            return {}
        settings = {**request.settings, "seed": None}
        chosen = settings.pop("user_temperature", None)
        if Quirk.NO_TEMPERATURE in quirks:
            settings["temperature"] = None
        elif Quirk.DEFAULT_TEMPERATURE_ADVISED in quirks:
            settings["temperature"] = chosen
        return {key: value for key, value in (settings | dict(self.settings)).items() if value is not None}


async def exchange(
    endpoint: "Endpoint", wire: Wire, request: Request, quirks: frozenset[Quirk], *, stream: bool
) -> Reply:
    body = msgspec.json.encode(wire.encode(request, quirks, stream=stream))
    shown = ShownText(request.watcher)
    assembler = wire.assembler(shown.on_text)
    try:
        whole = await endpoint.post(body, assembler.feed, request.watcher.progressed)
        reply = wire.decode(assembler.body() if whole is None else whole, request)
    except MISSHAPEN as error:
        raise Fault(0, f"the reply has an unexpected shape ({type(error).__name__}: {error})") from None
    shown.complete(reply.text)
    return reply


class ShownText:
    """What a reader has been shown of a reply so far."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._pieces: list[str] = []
        self.on_text: OnText = self._show if watcher.on_text else None

    def complete(self, text: str) -> None:
        """Show what was held back or never streamed, and take back what turned out not to be the reply's text."""
        if not self.on_text:
            return
        shown = "".join(self._pieces)
        if not text.startswith(shown) and text.strip() != shown.strip():
            self._watcher.retrying("the text so far was not part of the reply", 0)
            shown = ""
        if text.startswith(shown):
            self._show(text[len(shown) :])

    def _show(self, text: str) -> None:
        if text and self._watcher.on_text:
            self._pieces.append(text)
            self._watcher.on_text(text)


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


@lru_cache(maxsize=1024)
def sendable_name(name: str) -> str:
    """A model may call a name that the same server then refuses to see in the history."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "unnamed"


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
    if isinstance(value, (int, float)):
        return int(value) if 0 <= value < 1e12 else None
    return int(value) if isinstance(value, str) and value.isdecimal() else None
