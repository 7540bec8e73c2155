"""Messages, events, tools, usage, limits and errors. No I/O."""
