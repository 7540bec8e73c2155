"""Diagnosing a real PostgreSQL database."""
