"""Distances, outlier limits and advice."""
