"""Working domains that no task needs, added to a team to see how it copes with more to choose from."""
