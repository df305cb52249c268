"""The outputs that `--write` and the export dialog offer, one in each module."""
