"""The isolated Python worker."""
