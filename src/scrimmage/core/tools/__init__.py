"""Tools: their schemas, how they are called, and handoffs."""
