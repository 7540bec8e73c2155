"""The architectures. Each builds a team from the same list of agents."""

from typing import TYPE_CHECKING

from scrimmage.agents.cognitive import cognitive
from scrimmage.agents.memory.bounded import BoundedMemory
from scrimmage.teams.as_tools import as_tools
from scrimmage.teams.base.person import person
from scrimmage.teams.chain import chain
from scrimmage.teams.code import code
from scrimmage.teams.custom import custom
from scrimmage.teams.fanout import fanout
from scrimmage.teams.graph import graph
from scrimmage.teams.group_chat import group_chat
from scrimmage.teams.retrieval import retrieval
from scrimmage.teams.sequential import sequential
from scrimmage.teams.single import single
from scrimmage.teams.skills import skills
from scrimmage.teams.star import star
from scrimmage.teams.supervisor import supervisor
from scrimmage.teams.swarm import swarm
from scrimmage.teams.switchboard import switchboard
from scrimmage.teams.tree import tree

if TYPE_CHECKING:
    from scrimmage.teams.testing.conformance import check_architecture
else:

    def __getattr__(name: str) -> object:
        """Only tests need it, so other programs start without importing it."""
        if name != "check_architecture":
            raise AttributeError(f"module 'scrimmage.teams' has no attribute {name!r}")
        from scrimmage.teams.testing.conformance import check_architecture

        return check_architecture


__all__ = [
    "BoundedMemory",
    "as_tools",
    "chain",
    "check_architecture",
    "code",
    "cognitive",
    "custom",
    "fanout",
    "graph",
    "group_chat",
    "person",
    "retrieval",
    "sequential",
    "single",
    "skills",
    "star",
    "supervisor",
    "swarm",
    "switchboard",
    "tree",
]
