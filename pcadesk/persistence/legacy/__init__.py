"""Migrations of formats 1 and 2 to format 3."""
