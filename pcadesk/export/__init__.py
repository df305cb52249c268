"""Writers of result files, for the window and the command line."""
