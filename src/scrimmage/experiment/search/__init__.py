"""Searching architectures and models under a budget."""
