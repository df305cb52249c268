"""The Document, and the staged pipeline that computes it."""
