"""One agent that holds every member's instructions and tools, and acts by writing Python."""

from collections.abc import Iterable

from scrimmage.agents.code.agent import as_code
from scrimmage.agents.member import Member
from scrimmage.core.model import Model
from scrimmage.teams.base.team import Team
from scrimmage.teams.single import merged_team


def code(
    agents: Iterable[Member], *, model: Model | str | None = None, name: str = "code", description: str = ""
) -> Team:
    """`single` in all but how it acts, so that a comparison of the two measures only that."""
    return merged_team("code", agents, model, name, description, lambda agent: as_code([agent])[0])
