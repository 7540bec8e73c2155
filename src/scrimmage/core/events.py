"""The typed events of a conversation's log."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeGuard

from msgspec import Struct
from typing_extensions import TypeVar

from scrimmage.core.addresses import USER, USER_TOOLS, Audience, name_of
from scrimmage.core.errors import Status
from scrimmage.core.messages import Image, Private, ToolCall
from scrimmage.core.model import Reply
from scrimmage.core.usage import Usage

Role = Literal["worker", "coordinator", "user", "judge"]
"""Whose model call it is: a member's, an added agent's, a simulated user's or a judge's."""
Purpose = Literal["turn", "decision", "question", "plan", "memory", "check"]
"""Why a model was called. `ModelCall.purpose` describes each value."""
Data = TypeVar("Data", default=Any)


class BaseEvent(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=True):
    """What every event has."""

    sender: str
    """The address of whoever caused the event."""

    @property
    def agent(self) -> str:
        """The sender's name, without the path of teams around it."""
        return name_of(self.sender)


class Message(BaseEvent, frozen=True, kw_only=True):
    """Something said, or with `calls` a request for tools."""

    audience: Audience
    """The addresses that hear it."""
    text: str
    calls: tuple[ToolCall, ...] = ()
    images: tuple[Image, ...] = ()
    private: Private | None = None
    """The model's reasoning, which only its own provider is sent again."""
    origin: str = ""
    """The provider that `private` belongs to."""
    forwarded_from: str = ""
    """The author's address, when the sender passed on another's words unchanged."""
    is_task: bool = False
    """Opens a fresh thread, on which the sender stands in for the user."""
    from_history: bool = False
    """The team said it before this chat began, so each member takes it for its own words."""

    @property
    def to_user(self) -> bool:
        """Whether it is a reply that the user receives."""
        return USER in self.audience and self.sender != USER


class ToolCrash(Struct, frozen=True, omit_defaults=True):
    """An exception that a tool raised, other than a `ToolError`. Keys are taken out of its texts."""

    type: str
    """The name of its class, such as `KeyError`."""
    message: str
    """Empty if the tool has `on_error`. Then only the traceback holds it."""
    traceback: str
    advice: str = ""
    """The fix, where the cause is the thread or the event loop that tools run on."""


class ToolResult(BaseEvent, frozen=True, kw_only=True):
    """The one answer to a call. Whoever is outside its audience does not see the call either."""

    audience: Audience
    call_id: str
    tool: str
    """The tool's own name, without any prefix that kept it apart from a namesake."""
    text: str
    failed: bool = False
    routing: bool = False
    """The call moved work between agents, and did nothing to the environment."""
    packed: str = ""
    """For a call that code made, a value other than text, as it entered the sandbox."""
    outage: bool = False
    """It failed because the service behind the tool was down or refused us, and not for anything the agent did."""
    crash: ToolCrash | None = None
    """The exception, if the tool raised one that it had not planned for. No model is shown this."""
    unknown_tool: bool = False
    """It failed because the caller has no tool of that name."""

    @property
    def by_user(self) -> bool:
        """Whether it answers a simulated user's call, which is no part of the team's work."""
        return self.sender == USER_TOOLS


class Handoff(BaseEvent, frozen=True, kw_only=True):
    """The conversation passes from the sender to another member."""

    to: str
    """The address of the member that takes over."""


class ModelCall(BaseEvent, frozen=True, kw_only=True):
    """One reply from a model, with enough to rebuild the request that it answered."""

    model: str
    role: Role
    usage: Usage
    seconds: float
    prompt: str
    """A key of the log's prompts."""
    seen: int
    """How many events the log held when the request was made."""
    tools_since: int = 0
    characters: int = 0
    """The length of the request's text, to check the reported tokens against."""
    finish: str = "stop"
    replayed: bool = False
    """It came from the response cache, so its cost was not paid again."""
    billed: float | None = None
    """What the provider charged, where reading another episode's cache made that less than `usage.cost`."""
    reply: Reply | None = None
    """What the model answered. None for an agent of another library, and in a log that version 0.1 wrote."""
    purpose: Purpose | None = None
    """Why it was asked: a step of its turn, an architecture's decision on who works next or another question,
    its own plan, its memory, or a check of an answer. None where `reply` is."""
    settings: dict[str, Any] = {}
    """Those that the request carried, such as a suite's temperature."""

    @property
    def by_team(self) -> bool:
        """Whether the call is the team's own, and not a simulated user's or a judge's."""
        return self.role in ("worker", "coordinator")


class Retry(BaseEvent, frozen=True, kw_only=True):
    """A request failed and is being sent again. Any text streamed for it is void."""

    reason: str
    delay: float
    """Seconds until the next attempt."""


class TextDelta(BaseEvent, frozen=True, kw_only=True):
    """A piece of a reply being written. It is streamed, but only the whole message is logged."""

    text: str
    to_user: bool = False
    """It is part of the answer, unless the reply goes on to call a tool."""


class Round(BaseEvent, frozen=True, kw_only=True):
    """A team that works in rounds has begun one."""

    number: int


class Note(BaseEvent, Generic[Data], frozen=True, kw_only=True):
    """Something kept on the record that is not said to anyone, such as a summary or a saved file's name."""

    kind: str
    data: Data = None  # type: ignore[assignment]
    """JSON, of the type that its `NoteKind` declares."""


class RunEnded(BaseEvent, frozen=True, kw_only=True):
    """The last event of a run, with how and why it ended."""

    status: Status
    reason: str = ""
    detail: str = ""


class FinalState(BaseEvent, frozen=True, kw_only=True):
    """What scorers need of the environment, as the episode left it."""

    state: Any


Event = Message | ToolResult | Handoff | ModelCall | Retry | TextDelta | Round | Note | RunEnded | FinalState
"""Any entry of a log."""


@dataclass(frozen=True)
class NoteKind(Generic[Data]):
    """A kind of note and the type of its data, as in `VOTE = NoteKind[Vote]("vote")`.

    Args:
        name: The `kind` of its notes. Their data is stored as JSON, so declare it with a `TypedDict` or a plain type.
    """

    name: str

    def note(self, sender: str, data: Data) -> Note[Data]:
        """A note of this kind from the address `sender`, to append to a log."""
        return Note(sender=sender, kind=self.name, data=data)

    def matches(self, event: object) -> TypeGuard[Note[Data]]:
        """Whether the event is a note of this kind. If so, a type checker knows its `data`."""
        return type(event) is Note and event.kind == self.name

    def read(self, events: Iterable[Event], sender: str | None = None) -> list[Data]:
        """The data of this kind's notes among the events, oldest first. With `sender`, only that address's."""
        return [e.data for e in events if type(e) is Note and e.kind == self.name and sender in (None, e.sender)]
