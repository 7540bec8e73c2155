"""Checks that an architecture must pass."""
