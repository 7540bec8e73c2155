"""A team in service: OpenAI-compatible and A2A endpoints, and a chat in the terminal."""
