"""One module for each file format: bytes -> Grid."""
