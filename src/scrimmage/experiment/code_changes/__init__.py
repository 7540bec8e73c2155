"""Noticing, when a sweep resumes, that the user's code or something that it uses has changed."""
