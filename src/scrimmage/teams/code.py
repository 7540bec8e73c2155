"""One agent that holds every member's instructions and tools, and acts by writing Python."""

from collections.abc import Iterable

from scrimmage import Agent, CodeAgent, Model, Team
from scrimmage.teams.base import Member, merged_team


def code(
    agents: Iterable[Member], *, model: Model | str | None = None, name: str = "code", description: str = ""
) -> Team:
    """`single` in all but how it acts, so that a comparison of the two measures only that."""
    return merged_team("code", agents, _writing_code, model=model, name=name, description=description)


def _writing_code(agent: Agent) -> Agent:
    return agent if isinstance(agent, CodeAgent) else CodeAgent(**agent.arguments())
