"""Tables and texts derived from an analysis, shared by the window and the exports."""
