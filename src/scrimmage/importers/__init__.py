"""Logs that other tools wrote, read as episodes."""
