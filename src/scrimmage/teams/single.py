"""One agent that holds every member's instructions and tools."""

from collections.abc import Iterable

from scrimmage import Model, Team
from scrimmage.teams.base import Member, merged_team


@Team.builder
def single(
    agents: Iterable[Member], *, model: Model | str | None = None, name: str = "single", description: str = ""
) -> Team:
    """Build a team of one agent, which holds every member's instructions and tools.

    Given only one agent, it leaves that agent unchanged.

    It writes code if any of them does. It takes the most steps and the most frequent planning among them, and only
    the checks that all of them have, since a check on one domain's answers would refuse another's.

    Args:
        agents: The agents to merge.
        model: The model for every agent that has none of its own.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    return merged_team("single", agents, model=model, name=name, description=description)
