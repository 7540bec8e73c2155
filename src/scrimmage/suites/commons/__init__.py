"""An open world with no roles, no fixed graph and only a loose goal."""
