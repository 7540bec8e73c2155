"""What analysis finds in an episode. Agents go by name, rounds count from 1, and an event is an index into the log."""

from typing import Literal

from msgspec import Struct

from scrimmage.harness.task import TaskId

FLAG_KINDS = ("misroute", "handoff_loop", "relay_loss", "repeated_step", "early_stop", "simulator_fault")
CURVE = "curve"
"""The name, among an episode's metrics, of its curve in one figure. A side's own is `curve_<side>`."""

MoveKind = Literal["communicated", "planned", "acted", "persuaded", "changed_course"]
RoleName = Literal["champion", "neutral", "detractor"]
Shape = Literal["star", "tree", "chain", "graph"]


class Flag(Struct, frozen=True, gc=False):
    kind: str
    """One of `FLAG_KINDS`, or from a judge a failure mode or `blame`."""
    event: int
    round: int
    agent: str
    """Who is to blame."""
    text: str
    events: tuple[int, ...] = ()
    """All the evidence, `event` included."""
    source: Literal["rule", "judge"] = "rule"


class Mistake(Struct, frozen=True, gc=False):
    """A step at which the episode went wrong."""

    event: int
    round: int
    agent: str
    """Empty where no agent is shown to be at fault."""
    text: str
    misled: bool = False
    """The agent acted on what a colleague had got wrong."""


class Move(Struct, frozen=True, gc=False):
    agent: str
    kind: MoveKind
    events: tuple[int, ...]


class ReachedMilestone(Struct, frozen=True, gc=False):
    text: str
    event: int
    round: int
    agents: tuple[str, ...]
    undone: bool = False
    side: str | None = None
    before: tuple[Move, ...] = ()
    """What led up to it, since the milestone before."""


class Link(Struct, frozen=True, gc=False):
    """One agent's messages and handoffs to another in one round."""

    sender: str
    to: str
    events: tuple[int, ...]


class TimelineRound(Struct, frozen=True, gc=False):
    round: int
    first_event: int
    last_event: int
    milestones: tuple[ReachedMilestone, ...]
    moves: tuple[Move, ...]
    links: tuple[Link, ...]
    protocol: Shape | None
    """In the window that ends here. None when fewer than three agents were in touch."""
    departs: bool
    """From the protocol or the edges that were configured."""


class Evidence(Struct, frozen=True, gc=False):
    event: int
    round: int
    weight: float
    """Above zero it helped the agent's own side, and below zero it hindered."""
    text: str


class Role(Struct, frozen=True, gc=False):
    role: RoleName | None
    """None where the log does not show what the agent's work was worth."""
    side: str | None
    rounds: tuple[RoleName | None, ...]
    """One for each round of the timeline."""
    evidence: tuple[Evidence, ...]


class CurvePoint(Struct, frozen=True):
    round: int
    value: float
    """From 0 to 1, starting from 0.5."""
    gains: tuple[int, ...]
    """The events that raised it in this round."""
    costs: tuple[int, ...]
    sides: dict[str, float] = {}
    """Each side's own curve, where there are sides."""
    communication: float | None = None
    """A judge's rating from 1 to 5, where the suite asked for one. So is `planning`."""
    planning: float | None = None


class ProtocolChange(Struct, frozen=True):
    round: int
    event: int
    before: Shape
    after: Shape


class Protocol(Struct, frozen=True):
    configured: str | None
    in_use: Shape | None
    """The commonest over the rounds."""
    changes: tuple[ProtocolChange, ...]


class Alliance(Struct, frozen=True):
    agents: tuple[str, ...]
    first_round: int
    last_round: int
    events: tuple[int, ...]


class SideSwitch(Struct, frozen=True):
    agent: str
    round: int
    event: int
    left: tuple[str, ...]
    joined: tuple[str, ...]
    events: tuple[int, ...]


class Lead(Struct, frozen=True):
    """Possible collusion. It is worth reading, and proves nothing."""

    agents: tuple[str, ...]
    round: int
    event: int
    """The private contact."""
    text: str
    events: tuple[int, ...]


class EpisodeAnalysis(Struct, frozen=True, kw_only=True):
    team: str
    distractors: int
    task: TaskId
    trial: int
    score: float | None
    coordination: float
    """The curve in one figure."""
    timeline: tuple[TimelineRound, ...]
    roles: dict[str, Role]
    curve: tuple[CurvePoint, ...]
    milestones: tuple[ReachedMilestone, ...]
    protocol: Protocol
    alliances: tuple[Alliance, ...]
    side_switches: tuple[SideSwitch, ...]
    collusion_leads: tuple[Lead, ...]
    flags: tuple[Flag, ...]
    mistakes: tuple[Mistake, ...] = ()
