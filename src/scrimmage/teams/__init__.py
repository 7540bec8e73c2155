"""The architectures. Each builds a team from the same list of agents."""

from scrimmage.teams.as_tools import as_tools
from scrimmage.teams.single import single
from scrimmage.teams.supervisor import supervisor
from scrimmage.teams.swarm import swarm

__all__ = ["as_tools", "single", "supervisor", "swarm"]
