"""One agent that loads a domain's instructions and tools when it needs them."""

from collections.abc import Iterable

from scrimmage import Model, Team, Tool
from scrimmage.teams.base import Member, flatten, listed, loading_team, named, one_of, roster

INSTRUCTIONS = """\
Your rules and tools come in skills. Before you handle a request, load its skill with load_skill, unless you already \
have. Do not mention skills to the user. These are the skills:
{skills}"""
LOADED = "Loaded {name}. The request has not been handled yet: follow your new rules and use your new tools."


@Team.builder
def skills(
    agents: Iterable[Member], *, model: Model | str | None = None, name: str = "skills", description: str = ""
) -> Team:
    """Build a team of one agent, which loads a member's instructions and tools when it needs them.

    Each agent becomes a skill, listed by its name and description. Once loaded, it stays loaded.

    Args:
        agents: The agents to merge.
        model: The model for every agent that has none of its own.
        name: What reports and other teams call this team.
        description: What the team is for. A router in an outer team chooses by this.
    """
    members = roster(agents)
    parts = flatten("skills", members)

    def load(skill: str) -> tuple[dict[str, list[int]], str]:
        chosen = named(skill, parts)
        agent = next(part for part in parts if part is chosen)
        return {agent.name: list(range(len(agent.all_tools)))}, LOADED.format(name=agent.name)

    parameters = {"type": "object", "properties": {"name": one_of(parts)}, "required": ["name"]}
    loader = Tool(load, name="load_skill", description="Load a skill's rules and tools.", parameters=parameters)
    instructions = INSTRUCTIONS.format(skills=listed(parts))
    return loading_team("skills", members, instructions, loader, model=model, name=name, description=description)
