"""What is kept of an episode."""

from collections.abc import Sequence

from msgspec import Struct

from scrimmage.core.addresses import name_of
from scrimmage.core.errors import Status
from scrimmage.core.events import Event, Message, ModelCall, ToolResult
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


class Diagnosis(Struct, frozen=True):
    """Why an episode failed, as far as its log shows."""

    cause: str
    """One of `analysis.failures.causes.Cause`."""
    subject: str
    """What failures of one cause can share, such as `cancel_order in place of refund`."""
    text: str
    """What happened here, in a sentence or two."""
    agent: str | None = None
    step: int | None = None
    """A position in the log. It and `agent` are None where nothing shows them."""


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
    seconds: float | None = 0
    """How long the user waited for the team, in all. None if any of its replies came from the response cache."""
    version: str = ""
    """Of the scrimmage that played it. The first release recorded none."""
    routed: bool | None = None
    """Whether the task's `agent` got to work on it. None where it names none, or the team has no such member."""
    flags: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    metrics: dict[str, float | None] = {}
    tool_crashes: dict[str, dict[str, int]] = {}
    """How many calls raised an unplanned exception, by tool and then by its type."""
    diagnosis: Diagnosis | None = None
    """Of a failed episode, so that a report need read no log. The first release recorded none."""

    @property
    def key(self) -> Key:
        return Key(self.team, self.distractors, self.task, self.trial)


class Record(Struct, frozen=True):
    summary: Summary
    events: list[Event]
    prompts: dict[str, Prompt]


def split_tokens(events: Sequence[Event]) -> Split | None:
    """Routing: calls that decide or pass work on. Relaying: a coordinator's answers, and forwards. Work: the rest."""
    calls: list[tuple[ModelCall, list[Message | ToolResult]]] = []
    effects: dict[str, list[Message | ToolResult]] = {}
    for event in events:
        if isinstance(event, ModelCall) and event.by_team:
            effects[event.sender] = []
            calls.append((event, effects[event.sender]))
        elif isinstance(event, Message | ToolResult) and event.sender in effects:
            effects[event.sender].append(event)
    tokens = {"work": 0, "routing": 0, "relaying": 0}
    for call, caused in calls:
        if call.usage.tokens is None:
            return None
        tokens[_spent_on(call, caused)] += call.usage.tokens
    return Split(**tokens)


def _spent_on(call: ModelCall, caused: list[Message | ToolResult]) -> str:
    if call.purpose == "decision":
        return "routing"
    # A result that only others see answers a call which the architecture made up, in the agent's name.
    results = [e for e in caused if isinstance(e, ToolResult) and (call.sender in e.audience or not e.audience)]
    if not results:
        return "relaying" if call.role == "coordinator" else "work"
    if not all(result.routing for result in results):
        return "work"
    return "relaying" if any(isinstance(e, Message) and e.forwarded_from for e in caused) else "routing"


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
