"""Audit a solver that minimises a cost by descent, or hands it to a library's optimiser."""
