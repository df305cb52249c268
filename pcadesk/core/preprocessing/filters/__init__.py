"""Filters that remove variables by their presence, by blanks and by their RSD in QC samples."""
