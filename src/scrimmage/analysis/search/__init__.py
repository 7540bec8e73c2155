"""What the episodes of a search show: estimates for every configuration, the choice and its risk."""
