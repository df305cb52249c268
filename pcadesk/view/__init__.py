"""Widgets that display values and send the user's commands through `Intents`. No statistics, no file I/O."""
