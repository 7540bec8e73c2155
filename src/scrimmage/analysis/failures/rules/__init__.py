"""The rules that `diagnose` tries in turn. Each gives a diagnosis, or None where it does not apply."""
