"""Rules that find numeric columns which are not measurements."""
