"""What agents and teams have in common, which is why a team is usable wherever an agent is."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, Literal

from scrimmage.agents.approvals.journal import once
from scrimmage.agents.chat.chat import Chat, Images, Output, Result
from scrimmage.agents.chat.history import History, history_events
from scrimmage.agents.chat.saved import read
from scrimmage.agents.delegation import Delegation, Filter
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.agents.visualize import TreeNode, draw
from scrimmage.agents.workspace import Variables
from scrimmage.core.addresses import address_of
from scrimmage.core.conversation import Conversation, TurnContext
from scrimmage.core.events import Event, Message
from scrimmage.core.limits import Limits
from scrimmage.core.log import Log
from scrimmage.core.model import Model
from scrimmage.core.tools.tool import Tool
from scrimmage.util.event_loop import run_to_end


class Member(ABC, Generic[Output]):
    """An agent or a team: whatever can be run, chatted with, called as a tool or put in a team."""

    name: str
    description: str
    model: Model | None
    writes_code = False
    opaque = False
    """It runs elsewhere or in another framework, so it can only be given text and asked for a reply."""

    def __init_subclass__(cls) -> None:
        if cls.opaque and "take_turn" in vars(cls):
            cls.take_turn = _only_once(cls.take_turn)  # type: ignore[method-assign,assignment]

    @abstractmethod
    async def take_turn(self, turn: TurnContext) -> Outcome:
        """Work until there is a reply, or until one of the turn's handoffs is taken."""

    @abstractmethod
    def outline(self) -> tuple[str, "list[Member | Tool]"]:
        """Its kind, and what it is made of."""

    def details(self) -> list[str]:
        """Settings worth a line in `visualize`."""
        return []

    async def run(
        self,
        text: str,
        *,
        images: Images = (),
        variables: Variables = None,
        context: Any = None,
        limits: Limits | None = None,
    ) -> Result[Output]:
        """Answer one message in a new conversation.

        Args:
            text: The user's message.
            images: Pictures to send with it, as paths, bytes or URLs.
            variables: Values that code agents find set in their interpreters.
            context: What tools find in `Context.state`.
            limits: What the run may use. By default, 100 model calls.
        """
        async with self.chat(context=context) as chat:
            result = await chat.send(text, images=images, variables=variables, limits=limits)
            return replace(result, chat=chat.fork()) if result.chat else result

    def run_sync(
        self,
        text: str,
        *,
        images: Images = (),
        variables: Variables = None,
        context: Any = None,
        limits: Limits | None = None,
    ) -> Result[Output]:
        """`run`, for code that is not async."""
        return run_to_end(self.run(text, images=images, variables=variables, context=context, limits=limits))

    async def stream(
        self,
        text: str,
        *,
        images: Images = (),
        variables: Variables = None,
        context: Any = None,
        limits: Limits | None = None,
    ) -> AsyncGenerator[Event]:
        """Like `run`, yielding each event as it is logged, and pieces of text as they are written."""
        async with (
            self.chat(context=context) as chat,
            aclosing(chat.stream(text, images=images, variables=variables, limits=limits)) as events,
        ):
            async for event in events:
                yield event

    def chat(self, *, history: History = (), context: Any = None, limits: Limits | None = None) -> Chat[Output]:
        """Start a conversation.

        Args:
            history: What was said before, as OpenAI's chat messages, such as `{"role": "user", "content": "Hi"}`.
            context: What tools find in `Context.state`.
            limits: What the whole conversation may use.
        """
        events, lost = history_events(history, address_of(self.name))
        chat: Chat[Output] = Chat(self, Conversation(log=Log(events), attended=True), limits, context=context)
        chat.lost += lost
        for loss in lost:
            warnings.warn(loss, stacklevel=2)
        return chat

    def restore(self, saved: bytes | str | Path, *, context: Any = None) -> Chat[Output]:
        """Go on with a chat from the bytes or the file that its `save` wrote. `chat.lost` says what is missing."""
        chat: Chat[Output] = Chat.restored(self, read(saved), Conversation(attended=True), context)
        for loss in chat.lost:
            warnings.warn(loss, stacklevel=2)
        return chat

    def as_tool(
        self,
        name: str | None = None,
        description: str | None = None,
        *,
        arguments: Callable[..., str] | None = None,
        output: Callable[[Result[Output]], Any] | None = None,
        progress: Filter | None = None,
    ) -> Tool:
        """A tool that runs this member on a fresh thread, where it sees only its task.

        Args:
            name: The tool's name, by default the member's.
            description: The tool's description, by default the member's.
            arguments: A typed function that returns the task's text. Its parameters become the tool's.
            output: Turns the member's `Result` into what the caller receives, by default its answer.
            progress: Says of each of the member's events whether the caller is shown it before the answer.
        """
        return Delegation(self, name, description, arguments, output, progress)

    def walk(self) -> "Iterator[Member]":
        """This member and all those inside it, agents used as tools included."""
        yield self
        for part in self.outline()[1]:
            inner = part.member if isinstance(part, Delegation) else part
            if isinstance(inner, Member):
                yield from inner.walk()

    def takes_variables(self) -> bool:
        """Whether a code agent hears what is said to this member. Those that it calls as tools do not."""
        return self.writes_code or any(
            isinstance(part, Member) and part.takes_variables() for part in self.outline()[1]
        )

    def visualize(self, format: Literal["text", "mermaid"] = "text") -> str:
        """The tree of teams, agents, models, tools and imports."""
        return draw(_node(self), format)


def _node(part: Member | Tool) -> TreeNode:
    if isinstance(part, Tool):
        signature = f"{part.name}({', '.join(part.parameters.get('properties', ()))})"
        if not (isinstance(part, Delegation) and isinstance(part.member, Member)):
            return TreeNode(signature, part.description)
        worker = _node(part.member)
        return worker._replace(label=f"{signature} runs {worker.label}")
    kind, parts = part.outline()
    label = f"{part.name} ({kind}{f', {part.model.name}' if part.model else ''})"
    return TreeNode(label, part.description, (*map(TreeNode, part.details()), *map(_node, parts)), is_member=True)


def _only_once(
    play: Callable[[Any, TurnContext], Awaitable[Outcome]],
) -> Callable[[Any, TurnContext], Awaitable[Outcome]]:
    """There is no telling what an opaque member does in its turn, so a resumed run gives back the whole of it."""

    async def remembered(member: Member, turn: TurnContext) -> Outcome:
        live: list[Outcome] = []

        async def work() -> Any:
            live.append(await play(member, turn))
            return live[0].output if isinstance(live[0], Answer) else None

        output = await once(turn, "a turn of its own", work, Any)
        said = (e for e in reversed(turn.log.events) if isinstance(e, Message) and e.sender == turn.address)
        return live[0] if live else Answer(next(said), output)

    return remembered
