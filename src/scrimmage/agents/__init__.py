"""Agents, the one turn loop, and conversations with them."""
