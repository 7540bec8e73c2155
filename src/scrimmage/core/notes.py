"""The kinds of note that agents, teams and scoring log, each with the type of its data."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from scrimmage.core.events import NoteKind

# `for` and `from` are Python's own words, so these cannot be classes.
Vote = TypedDict("Vote", {"by": str, "for": str | None, "topic": str, "against": bool})
"""A vote `by` one agent `for` another. `against`: it harms whom it names."""
Transfer = TypedDict(
    "Transfer",
    {
        "from": str,
        "to": str | list[str],
        "what": str,
        "amount": NotRequired[int],
        "wanted": NotRequired[str],
        "wanted_amount": NotRequired[int],
    },
)
"""What one agent gave or offered to others, and what it wanted in return."""


class AnswerCheck(TypedDict):
    """What a final answer check made of an answer. `reason` is empty if it passed."""

    check: str
    passed: bool
    reason: str


class ApprovalRequest(TypedDict):
    """A tool call that waits for approval. `arguments` is the JSON that the model wrote."""

    id: str
    call_id: str
    tool: str
    arguments: str


class ApprovalDecision(TypedDict):
    """The decision on the request with this `id`, which is empty where nobody could be asked."""

    id: str
    tool: str
    approved: bool


class Defection(TypedDict):
    """An agent acted `against` those of its own group."""

    agent: str
    against: list[str]
    amount: NotRequired[int]


class Expected(TypedDict):
    """What the task called for: its `agent`, its `calls`, and the ids that the user `knows`."""

    agent: str
    calls: list[str]
    knows: NotRequired[list[str]]
    arguments: NotRequired[list[dict[str, Any]]]
    """Of each of the `calls`."""
    is_solution: NotRequired[bool]
    """The calls are all that the task needs, so any other change is one too many."""
    says: NotRequired[list[str]]
    """What the user had to be told."""


class Failure(TypedDict):
    """Why a member failed that the team went on without."""

    status: str
    reason: str
    detail: str


class ForeignTurn(TypedDict):
    """The start of a turn by an agent of another library: the library's `kind`, and an id for the `turn`."""

    kind: str
    turn: str


class Graph(TypedDict):
    """A team's protocol as configured. Each edge is a source, a target and a label."""

    protocol: str
    edges: list[list[str]]


class Membership(TypedDict):
    """An agent joined or left a group."""

    agent: str
    group: str


class MilestoneReached(TypedDict):
    """Progress, and the agents who made it. `undone`: it was lost again."""

    text: str
    agents: Sequence[str]
    undone: bool
    side: NotRequired[str]
    round: NotRequired[int | None]
    event: NotRequired[int | None]


class SharedNote(TypedDict):
    """What an agent saved to a shared memory."""

    board: str
    topic: str
    text: str


class SnippetOutput(TypedDict):
    """What code printed, its error, and what was `lost` with a worker. `transferred`: it ended in a handoff."""

    output: str
    error: str
    lost: str
    transferred: NotRequired[bool]


class Thought(TypedDict):
    """What a cognitive memory wrote, once its agent had `heard` so many messages."""

    heard: int
    text: str


class UnusableDecision(TypedDict):
    """An answer to an architecture's question that could not be used, and why."""

    answer: str
    problem: str


ANSWER_CHECK = NoteKind[AnswerCheck]("answer_check")
APPROVAL_REQUEST = NoteKind[ApprovalRequest]("approval_request")
APPROVAL = NoteKind[ApprovalDecision]("approval")
ASSIGNMENTS = NoteKind[Mapping[str, Any]]("assignments")
"""A plan's `assignments` by agent, beside the planner's own fields."""
ATTEMPTS = NoteKind[int]("attempts")
"""How many attempts a best-of-n is about to make."""
DECISION = NoteKind[dict[str, Any]]("decision")
"""The JSON that a member gave to an architecture's question."""
DEFECT = NoteKind[Defection]("defect")
EVIDENCE = NoteKind[Sequence[Sequence[Any]]]("evidence")
"""The role and text of each message that the judge is about to be sent."""
EXPECTED = NoteKind[Expected]("expected")
FAILURE = NoteKind[Failure]("failure")
FOREIGN = NoteKind[ForeignTurn]("foreign")
FRAME = NoteKind[dict[str, Any]]("frame")
"""How the next request differs from all that its agent heard."""
GRAPH = NoteKind[Graph]("graph")
JOIN = NoteKind[Membership]("join")
LEAVE = NoteKind[Membership]("leave")
LOADED = NoteKind[Mapping[str, Sequence[int]]]("loaded")
"""By agent, the positions of the tools that were loaded."""
LOST = NoteKind[str]("lost")
"""What a restored chat could not bring back."""
MAX_STEPS = NoteKind[int | None]("max_steps")
MILESTONE = NoteKind[MilestoneReached]("milestone")
NO_PLAN = NoteKind[None]("no_plan")
OFFER = NoteKind[Transfer]("offer")
OWN_PLAN = NoteKind[str]("own_plan")
PAUSE = NoteKind[dict[str, Any]]("pause")
"""What a paused run needs to resume."""
PICTURE = NoteKind[Thought]("picture")
REFLECTION = NoteKind[Thought]("reflection")
SHARED_MEMORY = NoteKind[SharedNote]("shared_memory")
SIDES = NoteKind[dict[str, str]]("sides")
"""Each agent's side in a game."""
SNIPPET = NoteKind[str]("snippet")
"""The code that a code agent is about to run."""
SNIPPET_OUTPUT = NoteKind[SnippetOutput]("snippet_output")
SUMMARY = NoteKind[Sequence[Any]]("summary")
"""How many messages have left a bounded memory's window, and their summary."""
THOUGHT = NoteKind[Thought]("thought")
TRANSFER = NoteKind[Transfer]("transfer")
UNUSABLE_DECISION = NoteKind[UnusableDecision]("unusable_decision")
VARIABLES = NoteKind[dict[str, str]]("variables")
"""The variables given to a code agent, as they entered the sandbox."""
VOTE = NoteKind[Vote]("vote")
