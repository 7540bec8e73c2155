"""A model is one async call."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from scrimmage.core.messages import ChatMessage, Private, ToolCall
from scrimmage.core.prompt import Prompt
from scrimmage.core.usage import UNREPORTED, Usage


class Reply(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a model answers to one request.

    Args:
        text: What it wrote.
        calls: The tools that it calls.
        usage: The tokens that it used. Left out, they and the cost are unknown.
        private: Reasoning, and fields that only its provider gets back.
        origin: The provider that `private` belongs to.
        finish: Why it stopped: `length` at a cap on tokens, `refusal`, `content_filter`, or `discarded` when the
            provider says not to use it. The calls of such a reply never run. Any other value is an ordinary ending.
        replayed: It came from the response cache.
        dropped: The settings that the user chose for the run and that were not sent, such as `temperature`.
    """

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = UNREPORTED
    private: Private | None = None
    origin: str = ""
    finish: str = "stop"
    replayed: bool = False
    dropped: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.calls or self.text.strip())


class Watcher:
    """Told what happens during a call. This one ignores it all."""

    on_text: Callable[[str], None] | None = None
    """Set when someone is reading the reply as it is written."""

    def waiting(self) -> AbstractContextManager[None]:
        return nullcontext()

    def progressed(self) -> None:
        """A piece of the reply has arrived."""

    def retrying(self, reason: str, delay: float) -> None:
        pass

    def discarded(self, usage: Usage) -> None:
        """A reply was billed, but could not be used."""


@dataclass(slots=True)
class Request:
    """What a model is asked.

    Args:
        prompt: The `instructions`, the `tools` (each with a `name`, a `description` and a JSON schema in
            `parameters`), and the `output_schema` that the answer must fit, if any.
        messages: The history. Each has a `role` (`user`, `assistant` or `tool`), `text` and `images`. An assistant's
            may have `calls`, and a tool's has the `call_id` that it answers.
        settings: The run's `temperature` and `seed`, if any. `user_temperature` repeats a temperature that the user
            chose, rather than a suite. The model's own settings win.
        trial: The number of the episode's trial, which can serve as a seed.
        watcher: When its `on_text` is set, call that with each piece of text to stream the reply.
    """

    prompt: Prompt
    messages: list[ChatMessage]
    settings: Mapping[str, Any] = field(default_factory=dict)
    trial: int = 0
    watcher: Watcher = field(default_factory=Watcher)
    _characters: int = field(default=0, init=False, repr=False, compare=False)

    @property
    def instructions(self) -> str:
        """The system prompt."""
        return self.prompt.instructions

    @property
    def tool_names(self) -> list[str]:
        """The names of the tools that the model may call."""
        return [tool.name for tool in self.prompt.tools]

    @property
    def characters(self) -> int:
        """The length of all the request's text."""
        if not self._characters:
            size = self.prompt.characters
            for message in self.messages:
                size += len(message.text)
                for call in message.calls:
                    size += len(call.name) + len(call.arguments)
            self._characters = size
        return self._characters


class Model(ABC):
    """A language model. For one of your own, subclass this, set `name` and write `complete`."""

    name: str
    """What logs and reports call it, and what `--price` knows it by."""
    price: Any = None
    """US dollars per million tokens, as `(input, output)` or in any form that `get_model` takes."""
    retries: int = 7
    """How many times a request is sent again after an outage."""
    concurrency: int | None = None
    """How many calls it can serve at once, when that is known to be few."""

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Answer, or raise `ProviderError`, or `AgentError` when the request itself is too large."""

    async def check(self) -> None:  # noqa: B027
        """Raise `InputError` unless the model is ready for use. Costs nothing."""

    async def is_priced(self) -> bool:
        return False

    def identity(self) -> str:
        """Whatever decides its answers. Never holds a key."""
        return self.name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"
