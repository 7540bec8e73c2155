"""The kinds of note that agents, teams and scoring log, each with the type of its data."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from scrimmage.core.events import NoteKind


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


class Failure(TypedDict):
    """Why a member failed that the team went on without."""

    status: str
    reason: str
    detail: str


class Graph(TypedDict):
    """A team's protocol as configured. Each edge is a source, a target and a label."""

    protocol: str
    edges: list[list[str]]


class Milestone(TypedDict):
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
DECISION = NoteKind[dict[str, Any]]("decision")
"""The JSON that a member gave to an architecture's question."""
FAILURE = NoteKind[Failure]("failure")
GRAPH = NoteKind[Graph]("graph")
LOADED = NoteKind[Mapping[str, Sequence[int]]]("loaded")
"""By agent, the positions of the tools that were loaded."""
LOST = NoteKind[str]("lost")
"""What a restored chat could not bring back."""
MAX_STEPS = NoteKind[int | None]("max_steps")
MILESTONE = NoteKind[Milestone]("milestone")
NO_PLAN = NoteKind[None]("no_plan")
OWN_PLAN = NoteKind[str]("own_plan")
SHARED_MEMORY = NoteKind[SharedNote]("shared_memory")
SNIPPET = NoteKind[str]("snippet")
"""The code that a code agent is about to run."""
SUMMARY = NoteKind[Sequence[Any]]("summary")
"""How many messages have left a bounded memory's window, and their summary."""
UNUSABLE_DECISION = NoteKind[UnusableDecision]("unusable_decision")
