"""A throw-away course with simulated students."""
