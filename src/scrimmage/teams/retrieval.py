"""One agent that searches for the tools that it needs."""

from collections.abc import Iterable

from scrimmage import Model, Team, Tool, ToolError
from scrimmage.teams.base import Member, check_count, flatten, loading_team, matching, roster

INSTRUCTIONS = (
    "You have many more tools than you can see. Whenever you lack one, find it with search_tools, and search again "
    "with other words before you say that something cannot be done. Do not mention searching to the user."
)
QUERY = {"type": "string", "description": "A few words for what the tool should do."}
ADDED = "Added to your tools: {names}. The request has not been handled yet."
OTHERS = " If these are wrong, search for one of: {names}."


@Team.builder
def retrieval(
    agents: Iterable[Member],
    *,
    model: Model | str | None = None,
    results: int = 5,
    name: str = "retrieval",
    description: str = "",
) -> Team:
    """Build a team of one agent, which searches for the tools that it needs.

    A tool that is found stays, and brings its agent's instructions. Those of agents without tools are always there.

    Args:
        agents: The agents to merge.
        model: The model for every agent that has none of its own.
        results: The most tools that one search finds. It adds those of the best one's agent, and names the rest.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    check_count("results", results)
    parts = flatten("retrieval", members)
    entries = [(agent, position, item) for agent in parts for position, item in enumerate(agent.all_tools)]
    # A name says the most about a tool, so it counts twice.
    texts = [f"{item.name} {item.name} {item.description} {agent.name}" for agent, _, item in entries]

    def search(query: str) -> tuple[dict[str, list[int]], str]:
        found = [entries[index] for index in matching(query, texts, results)]
        if not found:
            raise ToolError(f"no tool matches {query[:200]!r}. Try other words.")
        # Instructions are long, so a stray match from another agent is only named.
        best = found[0][0]
        added = {position: item.name for agent, position, item in found if agent is best}
        others = ", ".join(f"{item.name} ({agent.name})" for agent, _, item in found if agent is not best)
        note = ADDED.format(names=", ".join(added.values())) + (others and OTHERS.format(names=others))
        return {best.name: list(added)}, note

    loader = Tool(
        search,
        name="search_tools",
        description="Search for tools, and add the best matches to yours.",
        parameters={"type": "object", "properties": {"query": QUERY}, "required": ["query"]},
    )
    toolless: dict[str, list[int]] = {agent.name: [] for agent in parts if not agent.all_tools}
    return loading_team(
        "retrieval",
        members,
        INSTRUCTIONS,
        loader,
        toolless,
        purpose="search",
        model=model,
        name=name,
        description=description,
    )
