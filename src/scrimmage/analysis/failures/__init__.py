"""Why episodes failed: each one's cause from its log, and a folder's failures in groups."""
