"""The preprocessing steps that --transform selects."""
