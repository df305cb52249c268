"""The advice rules. Each yields diagnostics about an analysis, and none for well-behaved data."""
