"""Students ask for a score to be reviewed, within a window, or for help with code, and staff answer from a queue."""
