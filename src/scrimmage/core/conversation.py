"""A conversation under way, and one member's place in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct

from scrimmage.core.addresses import Audience
from scrimmage.core.episode_cache import EpisodeCache
from scrimmage.core.events import Role, ToolResult
from scrimmage.core.limits import Meter
from scrimmage.core.log import Log
from scrimmage.core.model import Model

State = TypeVar("State")


@dataclass
class Conversation:
    state: Any = field(default_factory=dict)
    """What tools find in `Context.state`."""
    log: Log = field(default_factory=Log)
    meter: Meter = field(default_factory=Meter)
    scratch: dict[Any, Any] = field(default_factory=dict)
    """State for tools that must work whatever `state` is, each under a key of its own."""
    model: Model | None = None
    """Stands in for agents that have no model."""
    replace_models: bool = False
    """Use `model` even for agents that have their own."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    trial: int = 0
    after_tool_call: Callable[[ToolResult], None] | None = None
    """Sees each result before the next call starts, and may end the run by raising `RunStopped`."""
    attended: bool = False
    """There is someone to decide on approvals, so a run may pause."""
    episode_cache: EpisodeCache | None = None
    """Set in a comparison, where a call must not be cheaper for what other episodes left in the provider's cache."""


class OfferedHandoff(Protocol):
    """A `HandoffTool`, as this module knows it: tools depend on the turn, and not the other way round."""

    name: str
    exclusive: bool


class TurnContext(Struct, frozen=True, kw_only=True):
    """Everything that an architecture decides about one member's turn."""

    conversation: Conversation
    address: str
    reply_to: Audience
    overheard_by: Audience = ()
    """Who, besides the member, sees its tool calls."""
    handoffs: tuple[OfferedHandoff, ...] = ()
    """The ways it may end its turn other than by replying."""
    model: Model | None = None
    role: Role = "worker"
    tools_since: int = 0
    """Tool calls logged before this point are left out of its view."""

    @property
    def log(self) -> Log:
        return self.conversation.log


@dataclass(frozen=True, slots=True)
class Context(Generic[State]):
    """Given to a tool that declares a parameter of this type. The model never sees that parameter."""

    turn: TurnContext

    @property
    def state(self) -> State:
        """The conversation's or episode's own state."""
        state: State = self.turn.conversation.state
        return state
