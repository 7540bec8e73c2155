"""What star and tree have in common: plan, hand out the tasks, and hear the reports."""

from collections.abc import Mapping

from scrimmage.agents.member import Member
from scrimmage.core.addresses import SYSTEM
from scrimmage.core.conversation import TurnContext
from scrimmage.core.events import Note, Round
from scrimmage.teams.base.parallel import together
from scrimmage.teams.base.planners import WHOLE_TASK, Manager, Plan
from scrimmage.teams.base.team import addresses, report, say, turn_for

YOUR_PART = "Only you heard these reports. Do whatever is left for you, and put all that matters in your reply."


async def direct(top: Manager, managers: Mapping[Member, Manager], team: TurnContext, rounds: int) -> None:
    """Run rounds until the top manager has nothing new to assign. `managers` are the workers that have workers."""
    earlier: list[Plan] = []
    for number in range(1, rounds + 1):
        team.log.append(Round(sender=team.address, number=number))
        plan = await top.plan(team, earlier)
        if plan is None and not earlier:
            await _carry_out(_fallback(top, team), top, managers, team)
        if not plan or plan in earlier:
            return
        await _carry_out(plan, top, managers, team)
        earlier.append(plan)


async def _carry_out(plan: Plan, manager: Manager, managers: Mapping[Member, Manager], team: TurnContext) -> None:
    above = addresses([manager.member], team)

    async def work(worker: Member, branch: TurnContext) -> None:
        turn = turn_for(worker, branch, reply_to=above)
        say(branch, above[0], (turn.address,), plan[worker])
        if middle := managers.get(worker):
            tasks = await middle.plan(branch, ())
            await _carry_out(_fallback(middle, branch) if tasks is None else tasks, middle, managers, branch)
        await report(worker, turn)

    await together(team, list(plan), work)
    if plan and not manager.is_added:
        say(team, SYSTEM, above, YOUR_PART)


def _fallback(manager: Manager, team: TurnContext) -> Plan:
    """With no plan to go by, everyone gets the whole request."""
    team.log.append(Note(sender=manager.seat_in(team).address, kind="no_plan"))
    return dict.fromkeys(manager.workers, WHOLE_TASK)
