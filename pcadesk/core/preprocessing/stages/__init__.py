"""The stages of preprocessing. Each is a function that changes a PreprocessingState."""
