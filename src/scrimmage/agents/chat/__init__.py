"""Running an agent or a team, once or as a conversation that can be saved."""
