"""An exercise's page, on which a student writes, runs and sends code."""
