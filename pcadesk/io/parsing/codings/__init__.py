"""The subclasses of Coding: column-specific notations for values."""
