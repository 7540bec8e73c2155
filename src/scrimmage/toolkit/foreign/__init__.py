"""Agents that were built with another library, or that run elsewhere. One file for each kind."""
