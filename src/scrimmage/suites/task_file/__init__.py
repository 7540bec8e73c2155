"""The user's own tables of tasks and of scores."""
