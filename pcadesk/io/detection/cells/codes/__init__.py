"""Detection of numbers that stand for a missing value."""
