"""Each parent splits its task among its children, does its own part, and acts on their reports."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from scrimmage import Model, Team
from scrimmage.teams.base import (
    AgentGraph,
    Answer,
    Manager,
    Member,
    Outcome,
    TurnContext,
    addresses,
    check_count,
    conclude,
    listed,
    passed_on,
    roster,
)

CHILDREN = 3


@Team.builder
def tree(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    edges: Iterable[Sequence[Member | str]] | None = None,
    planner: Literal["vanilla", "cot", "group_discussion", "cognitive"] = "vanilla",
    rounds: int = 2,
    name: str = "tree",
    description: str = "",
) -> Team:
    """Build a team in which each parent splits its task among its children.

    A parent does its own part first. Siblings work at the same time, and a child that is given no task is skipped.
    The root answers the user, or forwards a report.

    Args:
        agents: The members, which may be agents or other teams.
        model: The model for every agent that has none of its own.
        edges: `(parent, child)` pairs. By default the list fills the tree from the top, three children to a parent.
        planner: How each parent plans.
        rounds: The most plans that the root makes for one message. Other parents plan once for each task.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    if edges is None:
        edges = [(members[index // CHILDREN], child) for index, child in enumerate(members[1:])]
    links = AgentGraph(members, edges, "supervises")
    root = links.root()
    check_count("rounds", rounds)
    managers = {
        parent: Manager(parent, planner, children, "\n".join([*_profiles(parent, links), f"{listed([parent])} (you)"]))
        for parent in members
        if (children := links.children(parent)) or (parent is root and not root.opaque)  # A lone root is checked too.
    }

    async def play(turn: TurnContext) -> Outcome:
        links.log_once("tree", turn)
        answers = dict(await managers[root].direct(turn, rounds, managers)) if len(members) > 1 else {}
        own = answers.pop(root, None)
        if isinstance(own, Answer) and not turn.handoffs:  # It worked last, so another turn would only repeat it.
            others = addresses((member for member in members if member is not root), turn)
            return passed_on(own, addresses([root], turn)[0], (*others, *turn.reply_to), turn)
        return await conclude(root, turn, "worker", answers=answers if any(answers.values()) else {})

    team = Team("tree", members, play, first=root, name=name, description=description, model=model)
    return team.not_made_for(dependent_steps="one round leaves no turn for the second step") if rounds == 1 else team


def _profiles(parent: Member, links: AgentGraph) -> Iterator[str]:
    """Each child with what those below it can do, or no task would ever be sent their way."""
    for child in links.children(parent):
        below = "; ".join(member.description or member.name for member in _descendants(child, links))
        yield listed([child]) + (below and f" (and through its own team: {below})")


def _descendants(parent: Member, links: AgentGraph) -> Iterator[Member]:
    for child in links.children(parent):
        yield child
        yield from _descendants(child, links)
