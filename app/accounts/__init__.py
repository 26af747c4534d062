"""People: signing in, passwords and one-time links."""
