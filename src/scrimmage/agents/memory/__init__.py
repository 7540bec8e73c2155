"""What an agent recalls of a conversation."""
