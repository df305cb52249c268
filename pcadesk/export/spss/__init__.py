"""Writes the data and the scores as an SPSS file."""
