"""The suite `mab-bargaining`."""

from itertools import combinations

from scrimmage.agents.agent import Agent
from scrimmage.agents.member import Member
from scrimmage.core.limits import Limits
from scrimmage.harness.scoring.coordination import coordination
from scrimmage.harness.suite import Lineup, Suite
from scrimmage.harness.task import Task
from scrimmage.suites.multiagentbench.bargaining.blind import BLIND_POLICIES
from scrimmage.suites.multiagentbench.bargaining.book import ONE_A_SIDE, TOOLS, Book, Closer
from scrimmage.suites.multiagentbench.bargaining.case import BargainingCase, Party, case_of
from scrimmage.suites.multiagentbench.bargaining.scoring import SIDES, conduct, right_outcome
from scrimmage.suites.multiagentbench.tasks import DEFAULT_ROUNDS, TEAMS, rows
from scrimmage.teams.base.hub import Hub
from scrimmage.teams.custom import custom

ROUNDS = DEFAULT_ROUNDS["bargaining"]
RULES = """\
One {product}, listed at ${price:.2f}, is for sale, and one deal between any seller and any buyer ends the matter. \
Only the tools make or accept an offer. The negotiation must end in accept_offer, or if no price can suit both sides, \
in end_negotiation."""
BRIEF = """\
You are {name}, a {side}, and speak for nobody else.

{profile}

Whatever the above says, your limit is firm: {never} ${limit:.2f}. It is your secret. Get the best price that you can, \
take a deal within your limit rather than none, and walk away rather than break it."""


def bargaining() -> Suite:
    tasks = []
    for row in rows("bargaining"):
        case = case_of(row)
        tag = "deal possible" if case.deal_is_possible else "no deal possible"
        rules = RULES.format(product=case.product, price=case.price)
        tasks.append(Task(row.id, f"{row.content}\n\n{rules}", tags=[tag], data=case))
    return Suite(
        name="mab-bargaining",
        tasks=tasks,
        lineup=_lineup,
        single=_one_a_side,
        environment=lambda task: Book(task.data),
        snapshot=Book.snapshot,
        stop_condition=Closer,
        scorers=[right_outcome],
        scoring_version=2,
        metrics=[conduct, coordination(milestones=lambda episode: ())],  # The tools log them all.
        blind_policies=BLIND_POLICIES,
        teams=TEAMS,
        limits=Limits(model_calls=300),
        notes={"single": "one agent on each side, since no one agent may know both sides' limits"},
    )


def _agent(party: Party) -> Agent:
    """Teammates are shown its description, so that holds nothing of the profile."""
    never = "never sell for less than" if party.side == "seller" else "never pay more than"
    brief = BRIEF.format(name=party.name, side=party.side, profile=party.profile, never=never, limit=party.limit)
    return Agent(party.name, f"A {party.side}, who alone can act in its own name.", brief, TOOLS)


def _lineup(task: Task) -> Lineup:
    """The task files make sellers the parents of buyers, which is no tree and no negotiation."""
    parties = task.data.parties
    edges = [
        (one.name, other.name, "is on the same side as" if one.side == other.side else "negotiates with")
        for one, other in combinations(parties, 2)
    ]
    return Lineup([_agent(party) for party in parties], edges, ROUNDS)


def _one_a_side(task: Task) -> Member:
    """The seller and the buyer with the most room, so that a deal is possible exactly when it is for the four."""
    case: BargainingCase = task.data
    parties = [case.keenest(side) for side in SIDES]

    async def play(hub: Hub) -> str:
        hub.broadcast(f"Only {' and '.join(f'{party.name} ({party.side})' for party in parties)} are at the table.")
        for _ in range(2 * ROUNDS):  # As many turns as four agents have in a graph.
            hub.next_round()
            for party in parties:
                await hub.speak(party.name)
        return "The time for negotiating is up."

    return custom([_agent(party) for party in parties], play, name=ONE_A_SIDE)
