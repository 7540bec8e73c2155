"""Suites, episodes, sweeps and the store."""
