"""Coding exercises: uploads and their reports."""
