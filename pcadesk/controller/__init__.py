"""Turns user commands into a new Document, and computed results into view updates."""
