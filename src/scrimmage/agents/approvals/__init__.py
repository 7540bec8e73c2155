"""Pausing a run for a person's approval, and resuming it."""
