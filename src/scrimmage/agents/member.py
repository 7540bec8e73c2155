"""What agents and teams have in common, which is why a team is usable wherever an agent is."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Iterator
from typing import Any

from scrimmage.agents.chat import Chat, Images, run_to_end
from scrimmage.agents.delegation import Delegation
from scrimmage.agents.result import Result
from scrimmage.agents.turn import Outcome
from scrimmage.core.conversation import Conversation, Seat
from scrimmage.core.events import Event
from scrimmage.core.limits import Limits
from scrimmage.core.model import Model
from scrimmage.core.tools import Tool


class Member(ABC):
    name: str
    description: str
    model: Model | None

    @abstractmethod
    async def turn(self, seat: Seat) -> Outcome:
        """Work until there is a reply, or until one of the seat's routes is taken."""

    @abstractmethod
    def outline(self) -> tuple[str, "list[Member | Tool]"]:
        """Its kind, and what it is made of."""

    async def run(self, text: str, *, images: Images = (), context: Any = None, limits: Limits | None = None) -> Result:
        """Answer one message in a new conversation. Tools find `context` in `Context.state`."""
        return await self.chat(context=context).send(text, images=images, limits=limits)

    def run_sync(self, text: str, *, images: Images = (), context: Any = None, limits: Limits | None = None) -> Result:
        return run_to_end(self.run(text, images=images, context=context, limits=limits))

    def stream(
        self, text: str, *, images: Images = (), context: Any = None, limits: Limits | None = None
    ) -> AsyncGenerator[Event]:
        return self.chat(context=context).stream(text, images=images, limits=limits)

    def chat(self, *, context: Any = None, limits: Limits | None = None) -> Chat:
        """Start a conversation. `limits` covers the whole of it."""
        return Chat(self, Conversation(state={} if context is None else context), limits)

    def as_tool(
        self,
        name: str | None = None,
        description: str | None = None,
        *,
        arguments: Callable[..., str] | None = None,
        output: Callable[[Result], Any] | None = None,
    ) -> Tool:
        """A tool that runs this member on a fresh thread, where it sees only its task.

        Args:
            name: The tool's name, by default the member's.
            description: The tool's description, by default the member's.
            arguments: A typed function that returns the task's text. Its parameters become the tool's.
            output: Turns the member's `Result` into what the caller receives, by default its answer.
        """
        return Delegation(self, name, description, arguments, output)

    def walk(self) -> "Iterator[Member]":
        """This member and all those inside it, agents used as tools included."""
        yield self
        for part in self.outline()[1]:
            inner = part.member if isinstance(part, Delegation) else part
            if isinstance(inner, Member):
                yield from inner.walk()

    def visualize(self) -> str:
        """The tree of teams, agents, models and tools."""
        kind, parts = self.outline()
        lines = [f"{self.name} ({kind}{f', {self.model.name}' if self.model else ''}){_gist(self.description)}"]
        for index, part in enumerate(parts, 1):
            first, *rest = _draw(part)
            branch, trunk = ("└── ", "    ") if index == len(parts) else ("├── ", "│   ")
            lines += [branch + first, *(trunk + line for line in rest)]
        return "\n".join(lines)


def _draw(part: Member | Tool) -> list[str]:
    if isinstance(part, Member):
        return part.visualize().splitlines()
    signature = f"{part.name}({', '.join(part.parameters.get('properties', ()))})"
    if isinstance(part, Delegation):
        return f"{signature} runs {part.member.visualize()}".splitlines()
    return [signature + _gist(part.description)]


def _gist(description: str) -> str:
    text = " ".join(description.split())
    return f": {text if len(text) <= 80 else text[:79] + '…'}" if text else ""
