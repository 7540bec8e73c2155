"""A foreign agent as a member: it is told what it has heard, and its answer is logged as its reply."""

import pkgutil
import uuid
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from scrimmage.agents.member import Member
from scrimmage.agents.messaging import say
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.agents.view import compose, enclosed, heard_in
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import AgentError, ToolError
from scrimmage.core.messages import ChatMessage, encodable
from scrimmage.core.model import Model, Reply
from scrimmage.core.notes import FOREIGN
from scrimmage.core.tools.foreign import comes_from
from scrimmage.core.tools.tool import Tool, as_text
from scrimmage.models.prices import Price, PriceLike
from scrimmage.toolkit.foreign.recorder import ForeignTurnRecorder
from scrimmage.util.errors import InputError
from scrimmage.util.extras import require

"""The kind of the note that opens a turn. The requests behind its model calls cannot be rebuilt from the log."""
RECENT_TURNS = 2048

KINDS = {
    "function": "function:FunctionPeer",
    "LangGraph graph": "graph:GraphPeer",
    "smolagents agent": "smol:SmolPeer",
    "Agents SDK agent": "agents_sdk:SdkPeer",
    "A2A agent": "a2a_remote:A2APeer",
    "OpenAI-compatible endpoint": "function:EndpointPeer",
}

Peer = Callable[[list[ChatMessage], Any, ForeignTurnRecorder], Awaitable[tuple[object, Any]]]
"""From the history and the memory of its last turn, to its answer and its new memory.

Given a memory, it needs only the history's last message. Without one it starts again from the whole history.
"""


def foreign_agent(
    source: Any, name: str | None = None, description: str = "", *, price: PriceLike | None = None, **options: Any
) -> Member:
    """An agent that you already have, as a member of a team or a team of its own in `compare`.

    Args:
        source: A function, a compiled LangGraph graph, a smolagents agent, an OpenAI Agents SDK agent, the URL of
            an A2A agent, or `get_model(...)` for an agent behind an OpenAI-compatible endpoint.
        name: By default its own.
        description: What it is for, in a line. By default its own. Routers choose by this.
        price: Dollars per million input and output tokens, for a model with no listed price.
        **options: For the library's own call, such as `config=` for a graph. `headers=` and `timeout=` for A2A.
    """
    kind = library_kind(source) or _plain_kind(source)
    if kind is None:
        raise InputError(
            f"{source!r:.80} is no agent that can be brought. Give one of: {', '.join(KINDS)}. "
            "An A2A agent is its URL, and an endpoint is get_model(...)."
        )
    if name is None:
        name = getattr(source, "name", None) or getattr(source, "__name__", None) or "agent"
    if not (isinstance(name, str) and name.strip() and isinstance(description, str)):
        raise InputError(f"An agent needs a name and a description in text, not {name!r} and {description!r}.")
    own = getattr(source, "description", None) or getattr(source, "handoff_description", None)
    own = own or (getattr(source, "__doc__", "") if kind == "function" and hasattr(source, "__name__") else "")
    description = description or str(own or "").strip().partition("\n")[0]
    return Foreign(source, kind, name, encodable(description), None if price is None else Price.of(price), options)


def library_kind(source: object) -> str | None:
    if comes_from(source, "langgraph", "PregelProtocol"):
        return "LangGraph graph"
    if comes_from(source, "langgraph", "StateGraph"):
        raise InputError("This graph is not compiled. Give graph.compile().")
    if comes_from(source, "smolagents", "MultiStepAgent"):
        return "smolagents agent"
    return "Agents SDK agent" if comes_from(source, "agents", "Agent") else None


def _plain_kind(source: object) -> str | None:
    if isinstance(source, Model):
        return "OpenAI-compatible endpoint"
    if isinstance(source, str):
        return "A2A agent" if source.startswith(("http://", "https://")) else None
    return "function" if callable(source) and not isinstance(source, type | Tool) else None


@dataclass
class _Kept:
    memory: Any
    length: int
    """Of the history that it covers, its reply included."""
    since: int


_BY_TURN: WeakValueDictionary[str, _Kept] = WeakValueDictionary()
_RECENT: deque[_Kept] = deque(maxlen=RECENT_TURNS)
"""These outlive their chats, since a server restores a conversation from its log for each request."""


def _take_memory(turn: TurnContext, length: int) -> Any:
    """It is given out once: two forks must not share it, and a turn that fails leaves it half done."""
    turns = FOREIGN.read(turn.log.events, turn.address)
    kept = _BY_TURN.pop(turns[-1]["turn"], None) if turns else None
    if kept is None:
        return None
    memory, kept.memory = kept.memory, None
    return memory if kept.length == length and kept.since >= turn.tools_since else None


class Foreign(Member):
    opaque = True

    def __init__(
        self, source: Any, kind: str, name: str, description: str, price: Price | None, options: dict[str, Any]
    ) -> None:
        self.name, self.description, self.model = name, description, None
        self.source, self.kind, self._price = source, kind, price
        if kind == "A2A agent":
            require("An A2A agent", "a2a", "a2a")
        try:
            self._peer: Peer = pkgutil.resolve_name(f"{__package__}.{KINDS[kind]}")(source, **options)
        except TypeError as error:
            raise InputError(f"The {kind} {name!r} does not take these options: {error}.") from None

    def __repr__(self) -> str:
        return f"<Foreign {self.name}: {self.kind}>"

    def outline(self) -> tuple[str, list[Member | Tool]]:
        return self.kind, []

    async def take_turn(self, turn: TurnContext) -> Outcome:
        spoken = [message for message in heard_in(turn.log, turn.address)[0].values() if not message.calls]
        history = enclosed(compose(spoken, {}, turn.address))
        memory, since, turn_id = _take_memory(turn, len(history) - 1), len(turn.log.events), uuid.uuid4().hex
        turn.log.append(FOREIGN.note(turn.address, {"kind": self.kind, "turn": turn_id}))
        recorder = ForeignTurnRecorder(turn, self.name, self._price)
        output, memory = await recorder.run(lambda: self._peer(history, memory, recorder))
        try:
            text = "" if output is None else as_text(output)
        except ToolError:
            raise AgentError("invalid_output", f"The answer of {self.name} is too long to keep.") from None
        if not text.strip():
            raise AgentError("empty_reply", f"{self.name} gave an empty reply.")
        if memory is not None:
            kept = _Kept(memory, len(history) + 1, since)
            turn.conversation.scratch[FOREIGN, turn.address] = _BY_TURN[turn_id] = kept
            if turn.conversation.attended:
                _RECENT.append(kept)
        return Answer(say(turn, Reply(text=text), turn.reply_to), text if isinstance(output, str) else output)


def as_dicts(history: list[ChatMessage]) -> list[dict[str, Any]]:
    """In OpenAI's chat format."""

    def content(message: ChatMessage) -> object:
        pictures = [{"type": "image_url", "image_url": {"url": image.url}} for image in message.images]
        return [{"type": "text", "text": message.text}, *pictures] if pictures else message.text

    return [{"role": message.role, "content": content(message)} for message in history]


def as_one_text(history: list[ChatMessage]) -> str:
    """For an agent that takes one task, and has lost the turns before it."""
    earlier = "\n\n".join(f"{'You' if m.role == 'assistant' else 'User'}: {m.text}" for m in history[:-1])
    return f"The conversation so far:\n\n{earlier}\n\nNow:\n\n{history[-1].text}" if earlier else history[-1].text
