"""The table in memory: row blocks of numbers, and columns of text."""
