"""One agent that holds every member's instructions and tools."""

from collections.abc import Iterable

from scrimmage import Model, Team
from scrimmage.teams.base import Member, merged_team


def single(
    agents: Iterable[Member], *, model: Model | str | None = None, name: str = "single", description: str = ""
) -> Team:
    """Merge the agents into one. A lone agent is left exactly as it is.

    It writes code if any of them does. It takes the most steps and the most frequent planning among them, and only
    the checks that all of them have, since a check on one domain's answers would refuse another's.
    """
    return merged_team("single", agents, model=model, name=name, description=description)
