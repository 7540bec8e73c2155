"""The wire formats in which providers take requests."""
