"""Table operations: steps from one Table to another, applied before the analysis."""
