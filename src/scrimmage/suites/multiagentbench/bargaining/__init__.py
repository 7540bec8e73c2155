"""Bargaining: two sellers and two buyers, each with a private limit."""
