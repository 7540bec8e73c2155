"""The architectures by the names that `--teams` takes."""

ARCHITECTURES = {
    "single": "scrimmage.teams.single:single",
    "swarm": "scrimmage.teams.swarm:swarm",
    "supervisor": "scrimmage.teams.supervisor:supervisor",
    "supervisor-naive": "scrimmage.teams.supervisor:naive_supervisor",
    "as-tools": "scrimmage.teams.as_tools:as_tools",
    "sequential": "scrimmage.teams.sequential:sequential",
    "fanout": "scrimmage.teams.fanout:fanout",
    "group-chat": "scrimmage.teams.group_chat:group_chat",
    "star": "scrimmage.teams.star:star",
    "tree": "scrimmage.teams.tree:tree",
    "graph": "scrimmage.teams.graph:graph",
    "chain": "scrimmage.teams.chain:chain",
    "switchboard": "scrimmage.teams.switchboard:switchboard",
    "skills": "scrimmage.teams.skills:skills",
    "retrieval": "scrimmage.teams.retrieval:retrieval",
    "code": "scrimmage.teams.code:code",
}
