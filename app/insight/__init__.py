"""The dashboard: what the class got wrong, and who needs help."""
