"""Scoring a finished episode, by rule or by a judge."""
