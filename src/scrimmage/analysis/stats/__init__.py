"""Statistics: intervals, paired tests, early stopping and the verdict."""
