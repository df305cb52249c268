"""Projects and models on disk."""
