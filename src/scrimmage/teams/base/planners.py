"""A manager that plans in one of four ways, hands out the tasks, and hears the reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scrimmage.agents.member import Member
from scrimmage.agents.memory.context_window import joined, shortened
from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM
from scrimmage.core.conversation import TurnContext
from scrimmage.core.errors import ToolError
from scrimmage.core.events import Round
from scrimmage.teams.base.decisions import FLAG, TEXT, Json, consult, decide, named, one_of, record
from scrimmage.teams.base.members import refuse_foreign
from scrimmage.teams.base.parallel import together
from scrimmage.teams.base.turns import Answers, addresses, say, try_turn, turn_for
from scrimmage.util.errors import InputError

Plan = dict[Member, str]

ASSIGN = (
    "Decide who should work on the latest request. The agents:\n{agents}\n"
    'Answer in JSON. In "assignments", list each "agent" that is needed, and no other, with its "task". They work '
    "at the same time, so leave a task that needs another's result for a later round."
)
YOU_FIRST = "A task that you give yourself is done before the others start."
SO_FAR = 'Assigned so far:\n{given}\nIf the reports answer the request, or need a reply from the user, "done" is true.'
PROPOSE = "Before the work is shared out: which part of the latest request should be yours, if any? Be brief."
WHOLE_TASK = "Do the part of the latest request that falls to you, if any."
YOUR_PART = "Only you heard these reports. Do whatever is left for you, and put all that matters in your reply."
YOUR_TASK = "Do your own task now, and say what came of it. The other agents can work afterwards. Your task: {task}"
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


@dataclass(frozen=True)
class Manager:
    """A member that shares out work in rounds, as in `star` and `tree`.

    Args:
        member: Who plans.
        planner: `"vanilla"`, `"cot"`, `"group_discussion"` or `"cognitive"`.
        workers: Who can be given tasks.
        profiles: What the member is told of the workers.
        is_added: The architecture added the member, so it cannot keep any work for itself.
        instructions: For planning, in place of the member's own.
    """

    member: Member
    planner: str
    workers: Sequence[Member]
    profiles: str
    is_added: bool = False
    instructions: str = ""

    def __post_init__(self) -> None:
        if str(self.planner) not in PLANNERS:
            raise InputError.unknown("planner", str(self.planner), PLANNERS)
        refuse_foreign([self.member], "A parent in a tree writes plans in JSON", "Make it a leaf, with edges=")
        if PLANNERS[self.planner].hears_proposals:
            refuse_foreign(self.workers, "group_discussion asks for proposals without tools", "Choose another planner")

    async def direct(self, team: TurnContext, rounds: int, managers: Mapping[Member, "Manager"] = {}) -> Answers:
        """Run up to so many `rounds` in the turn of the `team`. `managers` are for the workers that have workers.

        Returns the workers' last reports, for `conclude`, and the member's own if it was the last to work.
        """
        earlier: list[Plan] = []
        answers: dict[Member, object] = dict.fromkeys(self.workers)
        for number in range(1, rounds + 1):
            team.log.append(Round(sender=team.address, number=number))
            plan = await self._plan(team, earlier)
            if (earlier and not plan) or plan in earlier:
                break
            answers.pop(self.member, None)
            answers |= await self._carry_out(plan, managers, team, is_last=number == rounds)
            if plan is None:
                break
            earlier.append(plan)
        return answers

    async def _carry_out(
        self, plan: Plan | None, managers: Mapping[Member, "Manager"], team: TurnContext, *, is_last: bool
    ) -> Answers:
        """The member's own task comes first. With no plan to go by, every worker gets the whole request."""
        above = addresses([self.member], team)
        if plan is None:
            team.log.append(notes.NO_PLAN.note(above[0], None))
            plan = dict.fromkeys(self.workers, WHOLE_TASK)
        workers = [worker for worker in plan if worker is not self.member]
        if self.member in plan and (workers or not is_last):  # Otherwise its closing turn comes next anyway.
            say(team, SYSTEM, above, YOUR_TASK.format(task=plan[self.member]))
            own = await try_turn(self.member, self._turn_in(team))
            if not workers:
                return {self.member: own}

        async def work(worker: Member, branch: TurnContext) -> object:
            turn = turn_for(worker, branch, reply_to=above)
            say(branch, above[0], (turn.address,), plan[worker])
            reports: Answers = {}
            if middle := managers.get(worker):
                reports = await middle._carry_out(await middle._plan(branch, ()), managers, branch, is_last=True)
                reports = reports and {**dict.fromkeys(middle.workers), **reports}  # One forward tool, for the cache.
            return await try_turn(worker, turn, answers=reports)

        reports = dict(zip(workers, await together(team, workers, work), strict=True))
        if workers and not self.is_added:
            say(team, SYSTEM, above, YOUR_PART)
        return reports

    def _turn_in(self, team: TurnContext) -> TurnContext:
        return turn_for(self.member, team, reply_to=(), role="coordinator" if self.is_added else "worker")

    async def _plan(self, team: TurnContext, earlier: Sequence[Plan]) -> Plan | None:
        """The next round's tasks, which are none once the work is done. None when no plan could be read."""
        turn = self._turn_in(team)
        if PLANNERS[self.planner].hears_proposals:
            await together(team, self.workers, self._propose)
        choices = self.workers if self.is_added else [*self.workers, self.member]
        assignment = record(agent=one_of(choices), task=TEXT)
        assignments = {"type": "array", "items": assignment, "minItems": 0 if earlier else 1, "maxItems": len(choices)}
        fields = dict.fromkeys(PLANNERS[self.planner].notes, TEXT) | ({"done": FLAG} if earlier else {})

        def read(data: Json) -> tuple[Plan, Json]:
            is_done = bool(earlier) and data.get("done")
            return {} if is_done else _assignments(data, choices, may_be_empty=bool(earlier)), data

        question = self._question(turn, earlier)
        fields["assignments"] = assignments
        decision = await decide(self.member, turn, question, fields, read, self.instructions)
        if decision is None:
            return None
        plan, data = decision
        thoughts = {name: str(data.get(name) or "") for name in PLANNERS[self.planner].notes}
        tasks = {worker.name: task for worker, task in plan.items()}
        turn.log.append(notes.ASSIGNMENTS.note(turn.address, thoughts | {"assignments": tasks}))
        return plan

    async def _propose(self, worker: Member, team: TurnContext) -> None:
        turn = turn_for(worker, team, reply_to=())
        if proposal := (await consult(worker, turn, PROPOSE)).strip():
            say(turn, turn.address, (self._turn_in(team).address,), f"My proposal, not yet carried out: {proposal}")

    def _question(self, turn: TurnContext, earlier: Sequence[Plan]) -> str:
        given = "\n".join(f"- {w.name}: {shortened(task, 300)}" for plan in earlier[-2:] for w, task in plan.items())
        plans = notes.ASSIGNMENTS.read(turn.log.events, turn.address)
        lessons = [shortened(plan["lesson"], 300) for plan in plans if plan.get("lesson")]
        expected = shortened(plans[-1].get("expected", ""), 600) if plans else ""
        return joined(
            ASSIGN.format(agents=self.profiles),
            "" if self.is_added else YOU_FIRST,
            given and SO_FAR.format(given=given),
            expected and f"Last time you expected: {expected}",
            "\n- ".join(["Your lessons:", *list(dict.fromkeys(lessons))[-LESSONS_KEPT:]]) if lessons else "",
            " ".join(f'In "{name}", {what}.' for name, what in PLANNERS[self.planner].notes.items()),
        )


def _assignments(data: Json, choices: Sequence[Member], *, may_be_empty: bool) -> Plan:
    items = data.get("assignments")
    if isinstance(items, dict):  # A map from agent to task means the same.
        items = [items] if "agent" in items else [{"agent": agent, "task": task} for agent, task in items.items()]
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ToolError('"assignments" must be a list of objects, each with "agent" and "task".')
    if not (items or may_be_empty):
        raise ToolError("it gives nobody a task.")
    tasks: dict[Member, list[str]] = {}
    for item in items:
        tasks.setdefault(named(item.get("agent"), choices), []).append(str(item.get("task") or "").strip())
    return {
        member: "\n".join(dict.fromkeys(tasks[member])).strip() or WHOLE_TASK for member in choices if member in tasks
    }
