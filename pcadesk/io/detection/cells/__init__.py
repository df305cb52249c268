"""Rules that detect a column's Coding, such as a unit suffix or a missing-value code."""
