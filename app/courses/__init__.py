"""Courses, their members, and the items that they set."""
