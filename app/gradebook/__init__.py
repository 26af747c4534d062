"""Grades, and the pages that show them to staff."""
