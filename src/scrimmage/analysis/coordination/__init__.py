"""Coordination over time, read from an episode's log by rule."""

from scrimmage.analysis.coordination.episode import analyze_episode
from scrimmage.analysis.coordination.findings import EpisodeAnalysis

__all__ = ["EpisodeAnalysis", "analyze_episode"]
