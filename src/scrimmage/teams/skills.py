"""One agent that loads a domain's instructions and tools when it needs them."""

from collections.abc import Iterable

from scrimmage.agents.member import Member
from scrimmage.core.errors import ToolError
from scrimmage.core.model import Model
from scrimmage.teams.base.decisions import Unusable, named, one_of
from scrimmage.teams.base.loading import Load, domains, loader, loading_team
from scrimmage.teams.base.team import Team, listed, roster

INSTRUCTIONS = """\
Your rules and tools come in skills. Before you handle a request, load its skill with load_skill, unless you already \
have. Do not mention skills to the user. These are the skills:
{skills}"""
LOADED = "Loaded {name}. The request has not been handled yet: follow your new rules and use your new tools."


def skills(
    agents: Iterable[Member], *, model: Model | str | None = None, name: str = "skills", description: str = ""
) -> Team:
    """Each agent becomes a skill, listed by its name and description. Once loaded, it stays loaded."""
    members = roster(agents)
    parts = domains("skills", members)

    def find(skill: str) -> tuple[Load, str]:
        try:
            agent = parts[parts.index(named(skill, parts))]
        except Unusable as problem:
            raise ToolError(str(problem)) from None
        return {agent.name: list(range(len(agent.all_tools)))}, LOADED.format(name=agent.name)

    handoff = loader("load_skill", "Load a skill's rules and tools.", "name", one_of(parts), find)
    instructions = INSTRUCTIONS.format(skills=listed(parts))
    return loading_team("skills", members, instructions, handoff, {}, model=model, name=name, description=description)
