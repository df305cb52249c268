"""Statistics of a finished analysis."""
