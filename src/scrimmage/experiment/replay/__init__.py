"""Playing a stored episode again from one of its steps."""
