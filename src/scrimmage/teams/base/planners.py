"""Four ways to split work among agents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from scrimmage.agents.member import Member
from scrimmage.agents.memory.context_window import joined, shortened
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Note
from scrimmage.teams.base.decisions import FLAG, TEXT, Json, Unusable, consult, decide, flag, named, one_of, record
from scrimmage.teams.base.parallel import together
from scrimmage.teams.base.team import refuse_opaque, say, turn_for
from scrimmage.util.errors import InputError

PlannerName = Literal["vanilla", "cot", "group_discussion", "cognitive"]
Plan = dict[Member, str]

ASSIGN = (
    "Decide who should work on the latest request. The agents:\n{agents}\n"
    'Answer in JSON. In "assignments", list each "agent" that is needed, and no other, with its "task". They work '
    "at the same time, so leave a task that needs another's result for a later round."
)
SO_FAR = 'Assigned so far:\n{given}\nIf the reports answer the request, or need a reply from the user, "done" is true.'
PROPOSE = "Before the work is shared out: which part of the latest request should be yours, if any? Be brief."
WHOLE_TASK = "Do the part of the latest request that falls to you, if any."
LESSONS_KEPT = 5


@dataclass(frozen=True)
class Planner:
    notes: Mapping[str, str] = field(default_factory=dict)
    """What it writes down before it assigns, by field."""
    hears_proposals: bool = False


PLANNERS = {
    "vanilla": Planner(),
    "cot": Planner({"reasoning": "think step by step about what is left to do and who is best placed"}),
    "group_discussion": Planner(hears_proposals=True),
    "cognitive": Planner(
        {
            "progress": "compare what has happened with what you expected",
            "lesson": "say what that teaches you about planning for this team, if anything",
            "expected": "say what you expect from this round",
        }
    ),
}


def planner_named(name: str) -> Planner:
    if str(name) not in PLANNERS:
        raise InputError.unknown("planner", str(name), PLANNERS)
    return PLANNERS[name]


@dataclass(frozen=True)
class Manager:
    """A member that shares out work."""

    member: Member
    planner: Planner
    workers: Sequence[Member]
    profiles: str
    is_added: bool = False
    """It is no member of the user's, so it cannot keep any work for itself."""
    instructions: str = ""

    def __post_init__(self) -> None:
        refuse_opaque([self.member], "A parent in a tree writes plans in JSON", "Make it a leaf, with edges=")
        if self.planner.hears_proposals:
            refuse_opaque(self.workers, "group_discussion asks for proposals without tools", "Choose another planner")

    def seat_in(self, team: TurnContext) -> TurnContext:
        return turn_for(self.member, team, reply_to=(), role="coordinator" if self.is_added else "worker")

    async def plan(self, team: TurnContext, earlier: Sequence[Plan]) -> Plan | None:
        """The next round's tasks, which are none once the work is done. None when no plan could be read."""
        desk = self.seat_in(team)
        if self.planner.hears_proposals:
            await together(team, self.workers, self._propose)
        choices = self.workers if self.is_added else [*self.workers, self.member]
        assignment = record(agent=one_of(choices), task=TEXT)
        assignments = {"type": "array", "items": assignment, "minItems": 0 if earlier else 1, "maxItems": len(choices)}
        fields = dict.fromkeys(self.planner.notes, TEXT) | ({"done": FLAG} if earlier else {})

        def read(data: Json) -> tuple[Plan, Json]:
            is_done = bool(earlier) and "done" in data and flag(data, "done")
            return {} if is_done else _assignments(data, choices, may_be_empty=bool(earlier)), data

        question = self._question(desk, earlier)
        fields["assignments"] = assignments
        decision = await decide(self.member, desk, question, fields, read, self.instructions)
        if decision is None:
            return None
        plan, data = decision
        notes = {name: str(data.get(name) or "") for name in self.planner.notes}
        tasks = {worker.name: task for worker, task in plan.items()}
        desk.log.append(Note(sender=desk.address, kind="assignments", data=notes | {"assignments": tasks}))
        return {worker: task for worker, task in plan.items() if worker is not self.member}

    async def _propose(self, worker: Member, team: TurnContext) -> None:
        turn = turn_for(worker, team, reply_to=())
        if proposal := (await consult(worker, turn, PROPOSE)).strip():
            say(turn, turn.address, (self.seat_in(team).address,), f"My proposal, not yet carried out: {proposal}")

    def _question(self, desk: TurnContext, earlier: Sequence[Plan]) -> str:
        given = "\n".join(f"- {w.name}: {shortened(task, 300)}" for plan in earlier[-2:] for w, task in plan.items())
        plans = desk.log.notes("assignments", desk.address)
        lessons = [shortened(plan["lesson"], 300) for plan in plans if plan.get("lesson")]
        expected = shortened(plans[-1].get("expected", ""), 600) if plans else ""
        return joined(
            ASSIGN.format(agents=self.profiles),
            given and SO_FAR.format(given=given),
            expected and f"Last time you expected: {expected}",
            "\n- ".join(["Your lessons:", *list(dict.fromkeys(lessons))[-LESSONS_KEPT:]]) if lessons else "",
            " ".join(f'In "{name}", {what}.' for name, what in self.planner.notes.items()),
        )


def _assignments(data: Json, choices: Sequence[Member], *, may_be_empty: bool) -> Plan:
    items = data.get("assignments")
    if isinstance(items, dict):  # A map from agent to task means the same.
        items = [items] if "agent" in items else [{"agent": agent, "task": task} for agent, task in items.items()]
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise Unusable('"assignments" must be a list of objects, each with "agent" and "task".')
    if not (items or may_be_empty):
        raise Unusable("it gives nobody a task.")
    tasks: dict[Member, list[str]] = {}
    for item in items:
        tasks.setdefault(named(item.get("agent"), choices), []).append(str(item.get("task") or "").strip())
    return {
        member: "\n".join(dict.fromkeys(tasks[member])).strip() or WHOLE_TASK for member in choices if member in tasks
    }
