"""One agent that holds every member's instructions and tools, and acts by writing Python."""

from collections.abc import Iterable

from scrimmage import Agent, Model, Team
from scrimmage.teams.base import Member, merged_team


@Team.builder
def code(
    agents: Iterable[Member], *, model: Model | str | None = None, name: str = "code", description: str = ""
) -> Team:
    """Build a team of one merged agent, which acts by writing Python.

    It differs from `single` only in how it acts, so a comparison of the two measures only that.

    Args:
        agents: The agents to merge.
        model: The model for every agent that has none of its own.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    return merged_team("code", agents, _writing_code, model=model, name=name, description=description)


def _writing_code(agent: Agent) -> Agent:
    from scrimmage import CodeAgent  # Other teams start sooner without the sandbox.

    return agent if isinstance(agent, CodeAgent) else CodeAgent(**agent.arguments())
