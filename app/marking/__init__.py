"""Marking open answers."""
