"""The architectures by the names that `--teams` takes."""

ARCHITECTURES = {
    "single": "scrimmage.teams.single:single",
    "swarm": "scrimmage.teams.swarm:swarm",
    "supervisor": "scrimmage.teams.supervisor:supervisor",
    "supervisor-naive": "scrimmage.teams.supervisor:naive_supervisor",
    "as-tools": "scrimmage.teams.as_tools:as_tools",
}
