"""Hierarchical clustering of the retained scores."""
