"""Research: a proposal for a new paper, in five answers."""
