"""Figures, drawn by a worker on demand and kept."""
