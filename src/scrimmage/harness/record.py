"""What is kept of an episode."""

from collections.abc import Sequence

from msgspec import Struct

from scrimmage.core.addresses import name_of
from scrimmage.core.errors import Status
from scrimmage.core.events import Event, Message, ModelCall, Note, ToolResult
from scrimmage.core.prompt import Prompt
from scrimmage.core.usage import Usage
from scrimmage.harness.task import TaskId


class Key(Struct, frozen=True):
    team: str
    distractors: int
    task: TaskId
    trial: int


class Split(Struct, frozen=True):
    """The team's tokens by what they were spent on."""

    work: int = 0
    routing: int = 0
    relaying: int = 0


class Summary(Struct, frozen=True, kw_only=True):
    team: str
    distractors: int
    task: TaskId
    trial: int
    status: Status
    score: float | None
    """None when the fault was not the team's."""
    reason: str = ""
    detail: str = ""
    usage: Usage = Usage()
    user_usage: Usage = Usage()
    judge_usage: Usage = Usage()
    split: Split | None = None
    spent: float | None = None
    """Dollars really paid: for the user and judges too, and not for cached replies."""
    seconds: float = 0
    """How long the user waited for the team, in all."""
    routed: bool | None = None
    """Whether the task's `agent` got to work on it. None where it names none, or the team has no such member."""
    flags: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    metrics: dict[str, float | None] = {}

    @property
    def key(self) -> Key:
        return Key(self.team, self.distractors, self.task, self.trial)


class Record(Struct, frozen=True):
    summary: Summary
    events: list[Event]
    prompts: dict[str, Prompt]


def split_tokens(events: Sequence[Event]) -> Split | None:
    """Routing: calls that plan or pass work on. Relaying: a coordinator's answers and forwards. Work: the rest."""
    tools_used: dict[int, list[ToolResult]] = {}
    latest: dict[str, int] = {}
    decisions: set[int] = set()
    for index, event in enumerate(events):
        if isinstance(event, ModelCall) and event.by_team:
            latest[event.sender], tools_used[index] = index, []
        elif isinstance(event, ToolResult) and event.sender in latest and not event.tool.startswith("transfer_back_"):
            tools_used[latest[event.sender]].append(event)
        elif isinstance(event, Note) and event.kind in ("decision", "unusable_decision") and event.sender in latest:
            decisions.add(latest[event.sender])
    tokens = {"work": 0, "routing": 0, "relaying": 0}
    for index, results in tools_used.items():
        call = events[index]
        assert isinstance(call, ModelCall)
        if call.usage.tokens is None:
            return None
        tokens["routing" if index in decisions else _purpose(call, results)] += call.usage.tokens
    return Split(**tokens)


def _purpose(call: ModelCall, results: list[ToolResult]) -> str:
    if not results:
        return "relaying" if call.role == "coordinator" else "work"
    if not all(result.routing for result in results):
        return "work"
    return "relaying" if results[0].tool == "forward_message" else "routing"


def spent(events: Sequence[Event]) -> float | None:
    paid = (event for event in events if isinstance(event, ModelCall) and not event.replayed)
    costs = [call.usage.cost if call.billed is None else call.billed for call in paid]
    return None if None in costs else sum(cost or 0 for cost in costs)


def worked_on_it(agent: str, events: Sequence[Event]) -> bool:
    """The agent answered someone or used a tool, and did not merely pass the conversation on."""
    acts = (
        event
        for event in events
        if (isinstance(event, Message) and not event.calls) or (isinstance(event, ToolResult) and not event.routing)
    )
    return any(agent in map(name_of, event.sender.split("/")[1:]) for event in acts)
