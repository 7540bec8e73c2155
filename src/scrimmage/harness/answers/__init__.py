"""Whether a reply gives an expected answer."""
