"""A conversation under way, and one member's place in it."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, Self

from msgspec import Struct
from typing_extensions import TypeVar

from scrimmage.core.addresses import Audience
from scrimmage.core.episode_cache import EpisodeCache
from scrimmage.core.events import Role, ToolResult
from scrimmage.core.limits import Meter
from scrimmage.core.log import Log
from scrimmage.core.model import Model

State = TypeVar("State", default=Any)
KeptModels = Collection[tuple[str, Model]]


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
    kept_models: KeptModels = ()
    """With their owners' names, the models that were set for a team on purpose, and that `replace_models` spares."""
    agent_changes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By name, the arguments of `Agent.replace` with which agents take their turns."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    simulator_settings: Mapping[str, Any] = field(default_factory=dict)
    """In place of `settings`, for the simulated user and the judge."""
    trial: int = 0
    after_tool_call: Callable[[ToolResult], None] | None = None
    """Sees each result before the next call starts, and may end the run by raising `RunStopped`."""
    run_tool: "Callable[[Any, dict[str, Any], TurnContext], Awaitable[Any]] | None" = None
    """Is given each tool with its arguments, in place of the tool's own `invoke`."""
    unknown_tool_error: str = ""
    """A suite's own answer to a call of a tool that the caller lacks. `{name}` stands for the tool's."""
    attended: bool = False
    """There is someone to decide on approvals, so a run may pause."""
    episode_cache: EpisodeCache | None = None
    """Set in a comparison, where a call must not be cheaper for what other episodes left in the provider's cache."""

    def model_for(self, name: str, own: Model | None, inherited: Model | None) -> Model | None:
        """The model of the member of this name, given its own and its team's."""
        if not self.replace_models:
            return own or inherited
        is_kept = (name, own) in self.kept_models if own else any(inherited is kept for _, kept in self.kept_models)
        return (own or inherited) if is_kept else self.model


class OfferedHandoff(Protocol):
    """A `HandoffTool`, as this module knows it: tools depend on the turn, and not the other way round."""

    name: str
    exclusive: bool


class TurnContext(Struct, frozen=True, kw_only=True):
    """Everything that an architecture decides about one member's turn."""

    conversation: Conversation
    """The log, the state and the limits that all the members share."""
    address: str
    """The member's place in the team, such as `supervisor/retail`."""
    reply_to: Audience
    """The addresses that hear its answer."""
    overheard_by: Audience = ()
    """Who, besides the member, sees its tool calls."""
    handoffs: tuple[OfferedHandoff, ...] = ()
    """The ways it may end its turn other than by replying."""
    model: Model | None = None
    """For a member that has none of its own."""
    role: Role = "worker"
    """What its model calls count as in the split of costs."""
    tools_since: int = 0
    """Tool calls logged before this point are left out of its view."""

    @property
    def log(self) -> Log:
        """The conversation's events so far."""
        return self.conversation.log


class Context(Generic[State]):
    """What a tool gets in a parameter of this type, which the model never sees.

    To test a tool alone, build one: `my_tool(Context({"orders": []}), "A1")`.

    Args:
        state: What the tool finds in `context.state`.
    """

    def __init__(self, state: State) -> None:
        self.turn = TurnContext(conversation=Conversation(state), address="agent", reply_to=())

    @classmethod
    def of(cls, turn: TurnContext) -> Self:
        """The context of a turn that is under way."""
        context = cls.__new__(cls)
        context.turn = turn
        return context

    @property
    def state(self) -> State:
        """The conversation's or episode's own state."""
        state: State = self.turn.conversation.state
        return state
