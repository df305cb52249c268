"""Computes an Analysis from a Table and its AnalysisSettings. Imports no Qt, and reads no input file."""
