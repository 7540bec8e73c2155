"""Werewolf for nine players."""
