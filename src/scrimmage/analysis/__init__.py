"""From stored episodes to figures and verdicts."""
